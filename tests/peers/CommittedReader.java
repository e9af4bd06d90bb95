import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Writes each committed record to a file, as a line of its topic, partition and value. The arguments are the broker,
 * the file and the topics. It reads to the end of each log, so it waits for any transaction that is still open.
 */
public class CommittedReader {
    public static void main(String[] arguments) throws Exception {
        Map<TopicPartition, Long> ends = new HashMap<>();
        try (var consumer = consumer(arguments[0], "read_uncommitted")) {
            ends.putAll(consumer.endOffsets(Arrays.stream(arguments).skip(2)
                    .flatMap(topic -> consumer.partitionsFor(topic).stream())
                    .map(found -> new TopicPartition(found.topic(), found.partition()))
                    .toList()));
        }
        try (var consumer = consumer(arguments[0], "read_committed");
                var file = new PrintWriter(arguments[1], StandardCharsets.UTF_8)) {
            consumer.assign(ends.keySet());
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    file.println(record.topic() + " " + record.partition() + " " + record.value());
                }
            }
            if (file.checkError()) {
                throw new IllegalStateException("cannot write " + arguments[1]);
            }
        }
    }

    private static KafkaConsumer<String, String> consumer(String broker, String isolation) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", broker, "auto.offset.reset", "earliest", "isolation.level", isolation);
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
