import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.ibm.mq.MQException;
import com.ibm.mq.jms.MQConnectionFactory;
import com.ibm.mq.jms.MQDestination;
import com.ibm.msg.client.wmq.WMQConstants;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.jms.BytesMessage;
import javax.jms.DeliveryMode;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.MapMessage;
import javax.jms.Message;
import javax.jms.MessageEOFException;
import javax.jms.ObjectMessage;
import javax.jms.Queue;
import javax.jms.QueueBrowser;
import javax.jms.StreamMessage;
import javax.jms.TextMessage;

/**
 * Runs steps through IBM's JMS client, in one transacted JMSContext on the loopback address.
 *
 * <p>Arguments: a port, a file with a JSON array of steps, and a file for the array of results.
 * A step's "do" is put (queue, messages), get (queue, count, selector), poll (queue, millis),
 * browse (queue), commit or rollback. "queue" is a name, or a queue's or a topic's URI. A step may set
 * its destination's "bodyStyle" (jms or mq), "mqmd" (to read and write the descriptor) and "context"
 * (identity or all). With "mayFail", an MQ error is the result, {"reason": code}, and so is any other
 * refusal by the client, {"error": text}.
 *
 * <p>A message has a "type": text ("text", which may be null), bytes ("hex"), map ("map"), stream
 * ("stream"), object ("text", sent as a serialized String) or none. It may have "properties",
 * "correlationId", "correlationIdHex", "jmsType", "priority", "persistent", "timeToLive", "replyTo",
 * "ccsid", and "rfh2": false for a receiver that is not JMS. One that was received also has "body":
 * what getBody gives, as text.
 *
 * <p>For exact types and order, "properties" and "map" may be arrays of [name, type, text], and a
 * stream's element may be [type, text]. A received message has these forms in "typedProperties",
 * "typedMap" and "typedStream". The types are null, boolean, byte, short, integer, long, float, double,
 * string, character and bytes (in hex).
 */
public final class JmsPeer {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final long GET_MILLIS = 30_000;
    private static final long GIVE_UP_MINUTES = 5;

    private final JMSContext context;
    private final Map<String, JMSConsumer> consumers = new HashMap<>();

    private JmsPeer(JMSContext context) {
        this.context = context;
    }

    public static void main(String[] arguments) throws Exception {
        CompletableFuture.delayedExecutor(GIVE_UP_MINUTES, TimeUnit.MINUTES).execute(() -> {
            System.err.println("Still running after " + GIVE_UP_MINUTES + " minutes");
            Runtime.getRuntime().halt(1);
        });
        MQConnectionFactory factory = new MQConnectionFactory();
        factory.setTransportType(WMQConstants.WMQ_CM_CLIENT);
        factory.setConnectionNameList("127.0.0.1(" + Integer.parseInt(arguments[0]) + ")");
        factory.setQueueManager("QM1");
        factory.setChannel("DEV.APP.SVRCONN");
        ArrayNode results = JSON.createArrayNode();
        try (JMSContext context = factory.createContext("app", "passw0rd", JMSContext.SESSION_TRANSACTED)) {
            JmsPeer peer = new JmsPeer(context);
            for (JsonNode step : JSON.readTree(new File(arguments[1]))) {
                results.add(peer.attempt(step));
            }
        }
        JSON.writeValue(new File(arguments[2]), results);
    }

    private JsonNode attempt(JsonNode step) throws JMSException {
        try {
            return run(step);
        } catch (JMSException | RuntimeException failure) {
            if (!step.path("mayFail").asBoolean()) {
                throw failure;
            }
            for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                if (cause instanceof MQException error) {
                    return JSON.createObjectNode().put("reason", error.getReason());
                }
            }
            return JSON.createObjectNode().put("error", Objects.toString(failure.getMessage(), failure.toString()));
        }
    }

    private JsonNode run(JsonNode step) throws JMSException {
        String queue = step.path("queue").asText();
        ArrayNode messages = JSON.createArrayNode();
        switch (step.get("do").asText()) {
            case "put" -> {
                for (JsonNode message : step.get("messages")) {
                    messages.add(put(destination(step), message));
                }
            }
            case "get" -> {
                while (messages.size() < step.get("count").asInt()) {
                    Message message = consumer(step).receive(GET_MILLIS);
                    if (message == null) {
                        throw new IllegalStateException("Only " + messages.size() + " messages came to " + queue);
                    }
                    messages.add(describe(message));
                }
            }
            case "poll" -> {
                Message message = consumer(step).receive(step.get("millis").asLong());
                return message == null ? NullNode.getInstance() : describe(message);
            }
            case "browse" -> {
                try (QueueBrowser browser = context.createBrowser((Queue) destination(step))) {
                    for (Enumeration<?> all = browser.getEnumeration(); all.hasMoreElements(); ) {
                        messages.add(describe((Message) all.nextElement()));
                    }
                }
            }
            case "commit" -> context.commit();
            case "rollback" -> context.rollback();
            default -> throw new IllegalStateException("Unknown step " + step);
        }
        return messages;
    }

    private JMSConsumer consumer(JsonNode step) throws JMSException {
        String selector = step.path("selector").textValue();
        String key = step.get("queue") + " " + selector + " " + step.get("bodyStyle") + " " + step.get("mqmd");
        if (!consumers.containsKey(key)) {
            consumers.put(key, context.createConsumer(destination(step), selector));
        }
        return consumers.get(key);
    }

    private MQDestination named(String name) {
        return (MQDestination) (name.startsWith("topic://") ? context.createTopic(name) : context.createQueue(name));
    }

    private MQDestination destination(JsonNode step) throws JMSException {
        MQDestination destination = named(step.get("queue").asText());
        if (step.has("bodyStyle")) {
            destination.setMessageBodyStyle(step.get("bodyStyle").asText().equals("mq")
                    ? WMQConstants.WMQ_MESSAGE_BODY_MQ
                    : WMQConstants.WMQ_MESSAGE_BODY_JMS);
        }
        if (step.path("mqmd").asBoolean()) {
            destination.setMQMDReadEnabled(true);
            destination.setMQMDWriteEnabled(true);
        }
        if (step.has("context")) {
            destination.setMQMDMessageContext(step.get("context").asText().equals("all")
                    ? WMQConstants.WMQ_MDCTX_SET_ALL_CONTEXT
                    : WMQConstants.WMQ_MDCTX_SET_IDENTITY_CONTEXT);
        }
        return destination;
    }

    private JsonNode put(MQDestination queue, JsonNode wanted) throws JMSException {
        if (!wanted.path("rfh2").asBoolean(true)) {
            queue.setTargetClient(WMQConstants.WMQ_CLIENT_NONJMS_MQ);
        }
        if (wanted.has("ccsid")) {
            queue.setCCSID(wanted.get("ccsid").asInt());
        }
        Message message = build(wanted);
        for (Map.Entry<String, Object> property : entries(wanted.path("properties")).entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        if (wanted.hasNonNull("correlationId")) {
            message.setJMSCorrelationID(wanted.get("correlationId").asText());
        }
        if (wanted.hasNonNull("correlationIdHex")) {
            message.setJMSCorrelationIDAsBytes(HexFormat.of().parseHex(wanted.get("correlationIdHex").asText()));
        }
        if (wanted.hasNonNull("jmsType")) {
            message.setJMSType(wanted.get("jmsType").asText());
        }
        if (wanted.hasNonNull("replyTo")) {
            message.setJMSReplyTo(named(wanted.get("replyTo").asText()));
        }
        boolean persistent = wanted.path("persistent").asBoolean(true);
        JMSProducer producer = context.createProducer()
                .setPriority(wanted.path("priority").asInt(Message.DEFAULT_PRIORITY))
                .setTimeToLive(wanted.path("timeToLive").asLong(Message.DEFAULT_TIME_TO_LIVE))
                .setDeliveryMode(persistent ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
        producer.send(queue, message);
        return JSON.createObjectNode()
                .put("messageId", message.getJMSMessageID())
                .put("timestamp", message.getJMSTimestamp());
    }

    private Message build(JsonNode wanted) throws JMSException {
        switch (wanted.get("type").asText()) {
            case "text":
                return context.createTextMessage(wanted.path("text").textValue());
            case "bytes":
                BytesMessage bytes = context.createBytesMessage();
                bytes.writeBytes(HexFormat.of().parseHex(wanted.path("hex").asText()));
                return bytes;
            case "map":
                MapMessage map = context.createMapMessage();
                for (Map.Entry<String, Object> entry : entries(wanted.path("map")).entrySet()) {
                    map.setObject(entry.getKey(), entry.getValue());
                }
                return map;
            case "stream":
                StreamMessage stream = context.createStreamMessage();
                for (JsonNode element : wanted.path("stream")) {
                    stream.writeObject(element.isArray() ? typed(element.get(0), element.get(1)) : plain(element));
                }
                return stream;
            case "object":
                return context.createObjectMessage(wanted.path("text").textValue());
            case "none":
                return context.createMessage();
            default:
                throw new IllegalStateException("Unknown type of message " + wanted.get("type"));
        }
    }

    private static Object plain(JsonNode value) {
        return JSON.convertValue(value, Object.class);
    }

    private static Map<String, Object> entries(JsonNode given) {
        Map<String, Object> entries = new LinkedHashMap<>();
        if (given.isArray()) {
            given.forEach(entry -> entries.put(entry.get(0).asText(), typed(entry.get(1), entry.get(2))));
        } else {
            given.properties().forEach(entry -> entries.put(entry.getKey(), plain(entry.getValue())));
        }
        return entries;
    }

    private static Object typed(JsonNode type, JsonNode value) {
        String text = value.asText();
        return switch (type.asText()) {
            case "null" -> null;
            case "boolean" -> Boolean.valueOf(text);
            case "byte" -> Byte.valueOf(text);
            case "short" -> Short.valueOf(text);
            case "integer" -> Integer.valueOf(text);
            case "long" -> Long.valueOf(text);
            case "float" -> Float.valueOf(text);
            case "double" -> Double.valueOf(text);
            case "string" -> text;
            case "character" -> text.charAt(0);
            case "bytes" -> HexFormat.of().parseHex(text);
            default -> throw new IllegalStateException("Unknown type " + type);
        };
    }

    private static String text(Object value) {
        return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : Objects.toString(value, null);
    }

    private static void addTyped(ArrayNode entry, Object value) {
        String type = value == null ? "null" : value instanceof byte[] ? "bytes" : value.getClass().getSimpleName();
        entry.add(type.toLowerCase(Locale.ROOT)).add(text(value));
    }

    private static JsonNode describe(Message message) throws JMSException {
        ObjectNode description = describeBody(message)
                .put("messageId", message.getJMSMessageID())
                .put("correlationId", message.getJMSCorrelationID())
                .put("correlationIdHex", text(message.getJMSCorrelationIDAsBytes()))
                .put("jmsType", message.getJMSType())
                .put("deliveryMode", message.getJMSDeliveryMode())
                .put("timestamp", message.getJMSTimestamp())
                .put("priority", message.getJMSPriority())
                .put("persistent", message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT)
                .put("expiration", message.getJMSExpiration())
                .put("redelivered", message.getJMSRedelivered())
                .put("replyTo", Objects.toString(message.getJMSReplyTo(), null))
                .put("destination", Objects.toString(message.getJMSDestination(), null));
        ObjectNode properties = description.putObject("properties");
        ArrayNode typed = description.putArray("typedProperties");
        for (Object name : Collections.list((Enumeration<?>) message.getPropertyNames())) {
            Object value = message.getObjectProperty((String) name);
            properties.put((String) name, text(value));
            addTyped(typed.addArray().add((String) name), value);
        }
        return description;
    }

    private static ObjectNode describeBody(Message message) throws JMSException {
        ObjectNode body = JSON.createObjectNode();
        if (message instanceof TextMessage text) {
            return body.put("type", "text").put("text", text.getText()).put("body", text.getBody(String.class));
        }
        if (message instanceof BytesMessage bytes) {
            byte[] whole = bytes.getBody(byte[].class);
            bytes.reset();
            byte[] data = new byte[(int) bytes.getBodyLength()];
            bytes.readBytes(data);
            body.put("body", whole == null ? null : new String(whole, StandardCharsets.UTF_8));
            return body.put("type", "bytes").put("hex", HexFormat.of().formatHex(data));
        }
        if (message instanceof MapMessage map) {
            ObjectNode entries = body.put("type", "map").putObject("map");
            ArrayNode typed = body.putArray("typedMap");
            for (Object name : Collections.list((Enumeration<?>) map.getMapNames())) {
                entries.putPOJO((String) name, map.getObject((String) name));
                addTyped(typed.addArray().add((String) name), map.getObject((String) name));
            }
            return body;
        }
        if (message instanceof StreamMessage stream) {
            ArrayNode elements = body.put("type", "stream").putArray("stream");
            ArrayNode typed = body.putArray("typedStream");
            try {
                while (true) {
                    Object element = stream.readObject();
                    elements.addPOJO(element);
                    addTyped(typed.addArray(), element);
                }
            } catch (MessageEOFException end) {
                return body;
            }
        }
        if (message instanceof ObjectMessage object) {
            return body.put("type", "object").put("text", text(object.getObject()));
        }
        return body.put("type", "none");
    }
}
