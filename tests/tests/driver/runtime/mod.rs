//! Queues, events, memory and the cache.
