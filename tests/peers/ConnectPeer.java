import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.runtime.ConnectMetrics;
import org.apache.kafka.connect.runtime.ConnectorConfig;
import org.apache.kafka.connect.runtime.TransformationStage;
import org.apache.kafka.connect.runtime.isolation.Plugins;
import org.apache.kafka.connect.runtime.standalone.StandaloneConfig;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.storage.StringConverter;
import org.apache.kafka.connect.util.ConnectorTaskId;

/**
 * Answers cases, one JSON object a line, with Kafka Connect's own classes. Its runtime finds and configures
 * the plugins, so aliases, validation and predicates behave as in a worker.
 */
public final class ConnectPeer {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Map<String, String> WORKER = Map.of(
            "bootstrap.servers", "127.0.0.1:1", // Required, and never dialled.
            "plugin.discovery", "service_load",
            "metric.reporters", "",
            "offset.storage.file.filename", "unused",
            "key.converter", StringConverter.class.getName(),
            "value.converter", StringConverter.class.getName());

    private final Plugins plugins = new Plugins(WORKER);
    private final ConnectMetrics metrics;

    private record Converters(Converter key, Converter value, HeaderConverter header) {}

    private ConnectPeer() {
        plugins.compareAndSwapWithDelegatingLoader();
        metrics = new ConnectMetrics("peer", new StandaloneConfig(WORKER), Time.SYSTEM, "none");
    }

    public static void main(String[] arguments) throws IOException {
        // Standard output carries the answers alone, whatever a library prints.
        OutputStream answers = new BufferedOutputStream(System.out);
        System.setOut(System.err);
        JSON.getFactory().setStreamReadConstraints(
                StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build());
        ConnectPeer peer = new ConnectPeer();
        BufferedReader cases = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = cases.readLine(); line != null; line = cases.readLine()) {
            // A lone surrogate in a topic or a header's name becomes "?" here, as it does on Kafka's wire.
            answers.write((JSON.writeValueAsString(peer.answer(JSON.readTree(line))) + "\n").getBytes(UTF_8));
        }
        answers.flush();
    }

    private ObjectNode answer(JsonNode question) {
        String stage = "config";
        try {
            ConnectorConfig config = connectorConfig(question.get("config"));
            Converters readers = converters(config);
            List<TransformationStage<SinkRecord>> chain =
                    config.transformationStages(plugins, new ConnectorTaskId("peer", 0), metrics);
            Converters writers = converters(connectorConfig(question.get("out")));

            stage = "data";
            SinkRecord record = read(readers, question.get("record"));
            for (TransformationStage<SinkRecord> step : chain) {
                record = step.apply(record);
                if (record == null) {
                    return JSON.createObjectNode().put("dropped", true);
                }
            }
            return write(writers, record);
        } catch (RuntimeException | StackOverflowError | OutOfMemoryError error) {
            Throwable cause = error;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            String message = cause.getClass().getSimpleName() + ": " + cause.getMessage();
            return JSON.createObjectNode()
                    .put("error", stage)
                    .put("message", message.substring(0, Math.min(message.length(), 300)));
        }
    }

    private ConnectorConfig connectorConfig(JsonNode keys) {
        Map<String, String> config = JSON.convertValue(keys, new TypeReference<HashMap<String, String>>() {});
        config.put("name", "peer");
        config.put("connector.class", SinkConnector.class.getName());
        config.putIfAbsent("key.converter", StringConverter.class.getName());
        config.putIfAbsent("header.converter", SimpleHeaderConverter.class.getName());
        return new ConnectorConfig(plugins, config);
    }

    private Converters converters(ConnectorConfig config) {
        return new Converters(
                plugins.newConverter(config, "key.converter", "key.converter.plugin.version"),
                plugins.newConverter(config, "value.converter", "value.converter.plugin.version"),
                plugins.newHeaderConverter(config, "header.converter", "header.converter.plugin.version"));
    }

    private static SinkRecord read(Converters converters, JsonNode record) {
        String topic = record.path("topic").asText("t");
        SchemaAndValue key = converters.key.toConnectData(topic, bytes(record.path("key")));
        SchemaAndValue value = converters.value.toConnectData(topic, bytes(record.path("value")));
        ConnectHeaders headers = new ConnectHeaders();
        for (JsonNode header : record.path("headers")) {
            String name = header.get(0).asText();
            headers.add(name, converters.header.toConnectHeader(topic, name, bytes(header.get(1))));
        }
        JsonNode time = record.path("timestamp");
        Long timestamp = time.isNull() ? null : Long.valueOf(time.asLong(1_700_000_000_000L));
        return new SinkRecord(topic, record.path("partition").asInt(0), key.schema(), key.value(),
                value.schema(), value.value(), record.path("offset").asLong(7), timestamp,
                TimestampType.CREATE_TIME, headers);
    }

    private static ObjectNode write(Converters converters, SinkRecord record) {
        String topic = record.topic();
        ObjectNode answer = JSON.createObjectNode().put("topic", topic).put("timestamp", record.timestamp());
        ArrayNode headers = answer.putArray("headers");
        for (Header header : record.headers()) {
            byte[] bytes = converters.header.fromConnectHeader(topic, header.key(), header.schema(), header.value());
            headers.addArray().add(header.key()).add(json(bytes));
        }
        answer.set("key", json(converters.key.fromConnectData(topic, record.keySchema(), record.key())));
        answer.set("value", json(converters.value.fromConnectData(topic, record.valueSchema(), record.value())));
        return answer;
    }

    private static byte[] bytes(JsonNode bytes) {
        if (bytes.isObject()) {
            return Base64.getDecoder().decode(bytes.get("base64").asText());
        }
        return bytes.isTextual() ? bytes.asText().getBytes(UTF_8) : null;
    }

    private static JsonNode json(byte[] bytes) {
        return bytes == null ? JSON.nullNode() : JSON.createObjectNode().put("base64", bytes);
    }
}
