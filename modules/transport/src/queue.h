/* Bytes that are added at the back and taken from the front. All zeros is empty, and an empty queue holds no memory. */
#ifndef NACRE_QUEUE_H
#define NACRE_QUEUE_H

#include <nacre/buf.h>

typedef struct nacre_queue {
    nacre_buf buf; /* add to this */
    size_t taken;
} nacre_queue;

static inline size_t nacre_queue_size(const nacre_queue *queue)
{
    return queue->buf.size - queue->taken;
}

/* The first bytes, at most `size_max`. Valid until the queue next changes. */
static inline nacre_str nacre_queue_front(const nacre_queue *queue, size_t size_max)
{
    size_t size = NACRE_MIN(nacre_queue_size(queue), size_max);
    return nacre_str_slice(nacre_buf_str(&queue->buf), queue->taken, queue->taken + size);
}

static inline void nacre_queue_free(nacre_queue *queue)
{
    nacre_buf_free(&queue->buf);
    queue->taken = 0;
}

static inline void nacre_queue_take(nacre_queue *queue, size_t size)
{
    NACRE_ASSERT(size <= nacre_queue_size(queue));
    queue->taken += size;
    if (queue->taken == queue->buf.size) {
        nacre_queue_free(queue);
    } else if (queue->taken > queue->buf.size / 2) {
        nacre_buf_consume(&queue->buf, queue->taken);
        queue->taken = 0;
    }
}

#endif
