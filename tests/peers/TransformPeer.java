import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.ServiceLoader;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/**
 * Passes each case through its transforms as a source's record, and prints the value's JSON as a string, or
 * null if none comes out. With the argument "keys", it lists Connect's classes and their keys instead.
 */
public final class TransformPeer {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String PACKAGE = Transformation.class.getPackageName() + ".";

    private TransformPeer() {}

    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        if (arguments.length > 0) {
            System.out.println(keys());
            return;
        }
        BufferedReader cases = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = cases.readLine(); line != null; line = cases.readLine()) {
            System.out.println(JSON.writeValueAsString(answer(JSON.readTree(line))));
        }
    }

    private static ObjectNode keys() {
        ObjectNode classes = JSON.createObjectNode();
        for (Transformation<?> transform : ServiceLoader.load(Transformation.class)) {
            describe(transform.config(), classes.putArray(transform.getClass().getName()));
        }
        for (Predicate<?> predicate : ServiceLoader.load(Predicate.class)) {
            describe(predicate.config(), classes.putArray(predicate.getClass().getName()));
        }
        return classes;
    }

    private static void describe(ConfigDef definition, ArrayNode keys) {
        for (ConfigDef.ConfigKey key : definition.configKeys().values()) {
            String fallback = key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : null;
            keys.addArray().add(key.name).add(key.type.name()).add(!key.hasDefault()).add(fallback);
        }
    }

    private static String answer(JsonNode question) throws ClassNotFoundException {
        Map<String, String> config = JSON.convertValue(question.get("config"), new TypeReference<>() {});
        JsonNode given = question.get("record");
        try (JsonConverter writer = new JsonConverter()) {
            SchemaAndValue key = read(config, "key", given);
            SchemaAndValue value = read(config, "value", given);
            Long timestamp = given.get("timestamp").isNull() ? null : given.get("timestamp").asLong();
            SourceRecord record = new SourceRecord(null, null, given.get("topic").asText(), null,
                    key.schema(), key.value(), value.schema(), value.value(), timestamp);
            for (String alias : config.get("transforms").split(",")) {
                record = apply(Utils.entriesWithPrefix(config, "transforms." + alias + "."), record);
                if (record == null) {
                    return null;
                }
            }
            writer.configure(Map.of(), false);
            byte[] bytes = writer.fromConnectData(record.topic(), record.valueSchema(), record.value());
            return bytes == null ? "" : new String(bytes, UTF_8);
        } catch (RuntimeException refusal) {
            return null;
        }
    }

    private static SchemaAndValue read(Map<String, String> config, String part, JsonNode record) {
        try (JsonConverter reader = new JsonConverter()) {
            reader.configure(Utils.entriesWithPrefix(config, part + ".converter."), part.equals("key"));
            JsonNode text = record.get(part);
            return reader.toConnectData("t", text.isNull() ? null : text.asText().getBytes(UTF_8));
        }
    }

    @SuppressWarnings("unchecked") // Each of Kafka's transforms takes any kind of record.
    private static SourceRecord apply(Map<String, String> options, SourceRecord record)
            throws ClassNotFoundException {
        String name = PACKAGE + options.get("type").replace(PACKAGE, "");
        try (Transformation<SourceRecord> transform = Utils.newInstance(name, Transformation.class)) {
            transform.configure(options);
            return transform.apply(record);
        }
    }
}
