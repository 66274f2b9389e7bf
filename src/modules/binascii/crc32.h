// The CRC-32 of ZIP and gzip, for binascii and zlib.
#pragma once
#include <stddef.h>
#include <stdint.h>

// The sum of what gave `sum` and then these bytes. The first call must hold the global lock.
uint32_t crc32_update(uint32_t sum, const uint8_t *data, size_t length);
