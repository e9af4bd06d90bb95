import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;

/**
 * Connect's converter and transforms, with none of its runtime around them. The arguments are the chain's
 * keys. It reads orders up to an empty line and prints each converted. Then each line is a number of passes
 * over them, and is answered when they are done.
 */
public final class RecordsBenchmark {
    private final JsonConverter converter = new JsonConverter();
    private final List<Transformation<SourceRecord>> chain = new ArrayList<>();

    @SuppressWarnings("unchecked")
    private RecordsBenchmark(String[] keys) throws ReflectiveOperationException {
        converter.configure(Map.of("schemas.enable", "false"), false);
        Map<String, String> given = new HashMap<>();
        for (String key : keys) {
            String[] parts = key.split("=", 2);
            given.put(parts[0], parts[1]);
        }
        AbstractConfig config = new AbstractConfig(new ConfigDef(), given, false);
        for (String alias : given.get("transforms").split(",")) {
            Map<String, Object> own = config.originalsWithPrefix("transforms." + alias + ".");
            Class<?> type = Class.forName((String) own.get("type"));
            Transformation<SourceRecord> step = (Transformation<SourceRecord>) type.getConstructor().newInstance();
            step.configure(own);
            chain.add(step);
        }
    }

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        // Standard output carries the answers alone, whatever a library prints.
        PrintStream answers = new PrintStream(System.out, true, UTF_8);
        System.setOut(System.err);
        RecordsBenchmark benchmark = new RecordsBenchmark(arguments);
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        List<byte[]> orders = new ArrayList<>();
        for (String line = lines.readLine(); !line.isEmpty(); line = lines.readLine()) {
            orders.add(line.getBytes(UTF_8));
        }
        for (byte[] order : orders) {
            answers.println(new String(benchmark.convert(order), UTF_8));
        }
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            long written = 0;
            for (int left = Integer.parseInt(line); left > 0; left--) {
                for (byte[] order : orders) {
                    written += benchmark.convert(order).length;
                }
            }
            answers.println(written);
        }
    }

    private byte[] convert(byte[] order) {
        SchemaAndValue value = converter.toConnectData("orders", order);
        SourceRecord record = new SourceRecord(null, null, "orders", value.schema(), value.value());
        for (Transformation<SourceRecord> step : chain) {
            record = step.apply(record);
        }
        return converter.fromConnectData(record.topic(), record.valueSchema(), record.value());
    }
}
