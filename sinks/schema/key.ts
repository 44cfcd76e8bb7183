const PERIOD_MS = 6 * 3600 * 1000

/**
 * It leads the storage key: with the device first all parts overlap, and FINAL must read them all whatever the filter.
 * A filter on time reads whole periods of a robot that sends little, and one on a robot reads a granule of each period.
 */
export const KEY_PERIOD = `intDiv(toUnixTimestamp64Milli(key_ts), ${PERIOD_MS})`

/** What ClickHouse's primary index holds. */
export const INDEXED_KEY = `${KEY_PERIOD}, device_key, key_ts`
