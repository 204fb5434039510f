// Package journal turns events and plans into the records that stores keep.
//
// A record is a CRC-32C of the rest (four bytes, big-endian), its format's
// version, a byte of flags, such as whether the payload is compressed, and the payload,
// which is JSON. Every version keeps the first two of these, so that damage can
// be told from a newer format.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

const (
	headerSize = 6

	plain       = 0
	compressed  = 1
	withoutData = 2 // see [EncodeLean]

	// A node's result stands in its record twice, once as a write. Compression
	// folds that, and is not worth its time on a small record.
	compressFrom = 1024
	// maxPayload is within what both databases take as one value.
	maxPayload = 900 << 20
)

var (
	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
	// The options are constant and valid, so neither constructor can fail.
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPayload))
		return d
	})
)

func seal(payload []byte, format byte) ([]byte, *event.Error) {
	if len(payload) > maxPayload {
		return nil, &event.Error{Code: event.Serialization, Message: fmt.Sprintf("one step wrote %d MiB, more than the %d MiB that a record holds", len(payload)>>20, maxPayload>>20)}
	}
	record := append(make([]byte, 4, headerSize+min(len(payload), 4*compressFrom)), format, plain)
	if len(payload) < compressFrom {
		record = append(record, payload...)
	} else {
		record[5] = compressed
		record = encoder().EncodeAll(payload, record)
	}
	sign(record)
	return record, nil
}

func sign(record []byte) {
	binary.BigEndian.PutUint32(record, crc32.Checksum(record[4:], castagnoli()))
}

// open returns a record's payload, which it unpacks into buffer if need be. What names the record in an error.
func open(record, buffer []byte, what func() string) ([]byte, *event.Error) {
	if len(record) < headerSize || binary.BigEndian.Uint32(record) != crc32.Checksum(record[4:], castagnoli()) {
		return nil, damaged(what(), errors.New("its checksum does not match"))
	}
	if record[4] > latestFormat {
		return nil, &event.Error{Code: event.SchemaVersion, Message: fmt.Sprintf("%s has format %d, and this release reads up to %d: upgrade graphc", what(), record[4], latestFormat)}
	}
	if record[5]&compressed == 0 {
		return record[headerSize:], nil
	}
	payload, err := decoder().DecodeAll(record[headerSize:], buffer)
	if err != nil {
		return nil, damaged(what(), err)
	}
	return payload, nil
}

// UnpackedSize is the size of the JSON in a record that [Encode] has made.
func UnpackedSize(record store.Record) int {
	payload := record.Data[headerSize:]
	var frame zstd.Header
	if record.Data[5]&compressed == 0 || frame.Decode(payload) != nil {
		return len(payload)
	}
	return int(frame.FrameContentSize)
}

func damaged(what string, err error) *event.Error {
	return &event.Error{Code: event.CheckpointCorrupted, Message: fmt.Sprintf("%s is damaged: %v", what, err), Err: err}
}
