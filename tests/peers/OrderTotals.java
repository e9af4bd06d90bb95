import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;

/** The tutorial's Kafka Streams program: sums order_quantity in one-minute windows of ordertime. */
public final class OrderTotals {
    private static final String TOPIC = "orders";
    private static final ObjectMapper JSON = new ObjectMapper();

    private OrderTotals() {}

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        String kafka = arguments.length > 0 ? arguments[0] : "localhost:9092";
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(TOPIC, Consumed.with(Serdes.ByteArray(), Serdes.String())
                        .withTimestampExtractor((record, last) -> number((String) record.value(), "ordertime")))
                .mapValues(order -> number(order, "order_quantity"))
                .groupBy((key, quantity) -> "all", Grouped.with(Serdes.String(), Serdes.Long()))
                .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofMinutes(5)))
                .reduce(Long::sum, Materialized.as(Materialized.StoreType.IN_MEMORY))
                .toStream()
                .foreach((minute, total) -> System.out.println(minute.window().startTime() + " total " + total));

        Properties settings = new Properties();
        settings.put("application.id", "order-totals");
        settings.put("bootstrap.servers", kafka);
        // Without a cache, each order prints its window's new total at once.
        settings.put("statestore.cache.max.bytes", "0");

        waitForTopic(kafka);
        KafkaStreams streams = new KafkaStreams(builder.build(), settings);
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }

    /** Refuses a number that is still a string, as the quantity is before the connector's Cast. */
    private static long number(String order, String name) {
        try {
            JsonNode field = JSON.readTree(order).path(name);
            if (!field.isIntegralNumber()) {
                throw new IllegalArgumentException(name + " is not a whole number");
            }
            return field.longValue();
        } catch (JsonProcessingException error) {
            throw new IllegalArgumentException("an order is not JSON", error);
        }
    }

    /** Kafka Streams stops if its topic is missing, and the connector may not have written to it yet. */
    private static void waitForTopic(String kafka) throws ExecutionException, InterruptedException {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka))) {
            while (!admin.listTopics().names().get().contains(TOPIC)) {
                Thread.sleep(200);
            }
        }
    }
}
