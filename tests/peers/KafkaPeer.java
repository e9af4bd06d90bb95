import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Drives Kafka's own Java clients. The arguments are the broker and then steps, whose parts are separated by
 * colons:
 *
 * <ul>
 *   <li>{@code copy:FROM:TO:COMPRESSION} writes each key and value again, leaving the partition to the producer.
 *   <li>{@code allow:USER:OPERATION:TYPE:NAME} adds an ACL.
 * </ul>
 */
public class KafkaPeer {
    public static void main(String[] arguments) throws Exception {
        for (String step : Arrays.asList(arguments).subList(1, arguments.length)) {
            String[] parts = step.split(":");
            switch (parts[0]) {
                case "copy" -> copy(arguments[0], parts[1], parts[2], parts[3]);
                case "allow" -> allow(arguments[0], parts[1], parts[2], parts[3], parts[4]);
                default -> throw new IllegalArgumentException(step);
            }
        }
    }

    private static void copy(String broker, String from, String to, String compression) throws Exception {
        Map<String, Object> reading = Map.of("bootstrap.servers", broker, "auto.offset.reset", "earliest");
        Map<String, Object> writing = Map.of("bootstrap.servers", broker, "compression.type", compression);
        try (var consumer = new KafkaConsumer<>(reading, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                var producer = new KafkaProducer<>(writing, new ByteArraySerializer(), new ByteArraySerializer())) {
            List<TopicPartition> partitions = new ArrayList<>();
            consumer.partitionsFor(from).forEach(found -> partitions.add(new TopicPartition(from, found.partition())));
            consumer.assign(partitions);
            long left = consumer.endOffsets(partitions).values().stream().mapToLong(end -> end).sum();
            while (left > 0) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    producer.send(new ProducerRecord<>(to, record.key(), record.value()));
                    left--;
                }
            }
        }
    }

    private static void allow(String broker, String user, String operation, String type, String name)
            throws Exception {
        var resource = new ResourcePattern(ResourceType.fromString(type), name, PatternType.LITERAL);
        var entry = new AccessControlEntry(
                "User:" + user, "*", AclOperation.fromString(operation), AclPermissionType.ALLOW);
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker))) {
            admin.createAcls(List.of(new AclBinding(resource, entry))).all().get();
        }
    }
}
