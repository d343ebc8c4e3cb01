/* A bare librdkafka loop that copies one topic to another: the yardstick for a Kafka-to-Kafka job. It looks
 * at no message, and waits for delivery and commits only once, at the end.
 *
 *   lx_kafka_loop BROKERS FROM TO MESSAGES [SETTING VALUE]...   (the settings are the consumer's) */
#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "lx_kafka_loop: %s\n", message);
    _Exit(1);
}

static void set(rd_kafka_conf_t *configuration, const char *name, const char *value) {
    char message[256];
    require(rd_kafka_conf_set(configuration, name, value, message, sizeof message) == RD_KAFKA_CONF_OK,
            message);
}

static rd_kafka_t *start(rd_kafka_type_t type, rd_kafka_conf_t *configuration, const char *brokers) {
    char message[256];
    set(configuration, "bootstrap.servers", brokers);
    set(configuration, "socket.nagle.disable", "true");
    rd_kafka_t *client = rd_kafka_new(type, configuration, message, sizeof message);
    require(client != NULL, message);
    return client;
}

static void check_report(rd_kafka_t *producer, const rd_kafka_message_t *message, void *unused) {
    (void)producer, (void)unused;
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) require(false, rd_kafka_err2str(message->err));
}

static void copy(rd_kafka_t *consumer, rd_kafka_t *producer, rd_kafka_topic_t *topic, long count) {
    while (count > 0) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, 100);
        if (message == NULL) continue;
        if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) require(false, rd_kafka_message_errstr(message));
        while (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, message->payload,
                                message->len, NULL, 0, NULL) != 0) {
            require(rd_kafka_last_error() == RD_KAFKA_RESP_ERR__QUEUE_FULL, "cannot produce");
            rd_kafka_poll(producer, 100);
        }
        rd_kafka_message_destroy(message);
        if (--count % 256 == 0) rd_kafka_poll(producer, 0);
    }
    require(rd_kafka_flush(producer, -1) == RD_KAFKA_RESP_ERR_NO_ERROR, "cannot flush");
    require(rd_kafka_commit(consumer, NULL, 0) == RD_KAFKA_RESP_ERR_NO_ERROR, "cannot commit");
}

int main(int count, char **arguments) {
    require(count >= 5 && count % 2 == 1, "usage: BROKERS FROM TO MESSAGES [SETTING VALUE]...");
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    set(configuration, "auto.offset.reset", "earliest");
    set(configuration, "enable.auto.commit", "false");
    for (int index = 5; index < count; index += 2) set(configuration, arguments[index], arguments[index + 1]);
    rd_kafka_t *consumer = start(RD_KAFKA_CONSUMER, configuration, arguments[1]);
    rd_kafka_poll_set_consumer(consumer);

    configuration = rd_kafka_conf_new();
    set(configuration, "enable.idempotence", "true");
    rd_kafka_conf_set_dr_msg_cb(configuration, check_report);
    rd_kafka_t *producer = start(RD_KAFKA_PRODUCER, configuration, arguments[1]);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, arguments[3], NULL);

    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, arguments[2], RD_KAFKA_PARTITION_UA);
    require(rd_kafka_subscribe(consumer, topics) == RD_KAFKA_RESP_ERR_NO_ERROR, "cannot subscribe");
    rd_kafka_topic_partition_list_destroy(topics);

    copy(consumer, producer, topic, strtol(arguments[4], NULL, 10));
    rd_kafka_consumer_close(consumer);
    rd_kafka_destroy(consumer);
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(producer);
    return 0;
}
