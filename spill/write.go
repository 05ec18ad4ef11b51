package spill

// A run has two sections of rows. The first holds its blocks, each under its first key. The second holds
// its fences: an even sample of those keys, coded in blocks too, whose values say how many rows each stands for.
// A merge reads the fences to divide its work.
//
// One ordered writer would be the bottleneck of a many-core spill. Instead each worker takes a span of
// consecutive parts and writes tables of its own, and the store ingests them all as one run.

import (
	"context"
	"encoding/binary"
	"math"
	"sync"

	"example.com/wordcount/store"
)

// The key of a row is its section and its label: the block's first key, cut to maxLabel bytes.
// A label of that length is followed by a serial number.
const (
	blockSection = 'b'
	fenceSection = 'f'
	maxLabel     = 1 << 10
)

func label(key []byte) []byte { return key[:min(len(key), maxLabel)] }

func (c Codec) writerMemory() int64 {
	const buffers = store.AppenderMemory + 2*maxRow + longKey
	if c == Zstd {
		return buffers + zstdEncoderMemory
	}
	return buffers
}

// writeRun writes the pairs of p, whose keys ascend, as a run that no list holds yet. It is nil if p is empty.
func (r *Runs) writeRun(ctx context.Context, p Parts, l Limits) ([]run, error) {
	s, err := r.open()
	if err != nil {
		return nil, err
	}
	draft := s.NewDraft()
	defer draft.Discard()
	w := &runWriter{draft: draft, codec: r.config.Codec, fences: newSample(1, l)}
	workers := min(l.workersFor(w.codec.writerMemory()), store.Descriptors())
	err = eachSpan(ctx, p, workers, func() (spanWriter, error) { return w.newBlockWriter(blockSection) })
	if err != nil || w.rows == 0 {
		return nil, err
	}
	if err := w.writeFences(); err != nil {
		return nil, err
	}
	written, err := draft.Ingest()
	if err != nil {
		return nil, err
	}
	written.Blocks, written.Longest, written.Largest = w.rows, int64(w.longest), w.largest
	r.countDisk(written.Bytes)
	return []run{{written, r}}, nil
}

// runWriter is what the writers of one run share.
type runWriter struct {
	draft *store.Draft
	codec Codec

	mu      sync.Mutex
	fences  sample
	rows    int64
	longest int    // key, if it is longer than longKey
	largest uint64 // magnitude of a value
}

func (w *runWriter) noteRow(first []byte, largest uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fences.add(label(first), 1)
	w.rows, w.largest = w.rows+1, max(w.largest, largest)
	if len(first) > longKey {
		w.longest = max(w.longest, len(first))
	}
}

func (w *runWriter) writeFences() error {
	const tooFewToDivide = 4
	if w.rows < tooFewToDivide {
		return nil
	}
	b, err := w.newBlockWriter(fenceSection)
	if err != nil {
		return err
	}
	defer b.close()
	if err := b.add(w.fences.sorted()); err != nil {
		return err
	}
	return b.end()
}

// blockWriter cuts ascending pairs into blocks, and appends them to a section.
type blockWriter struct {
	run        *runWriter
	appender   *store.Appender
	compressor *compressor
	block      []byte
	prev       []byte // the last key in block
	key        []byte // of the row
	serial     uint64
	largest    uint64
}

func (w *runWriter) newBlockWriter(section byte) (*blockWriter, error) {
	c, err := newCompressor(w.codec)
	return &blockWriter{
		run: w, appender: w.draft.NewAppender(), compressor: c, key: []byte{section},
		block: make([]byte, 0, maxRow+wide), prev: make([]byte, 0, longKey+wide),
	}, err
}

// begin makes serial numbers ascend from one span to the next, as their keys do.
func (b *blockWriter) begin(part int) { b.serial = uint64(part) * (math.MaxUint32 + 1) }

func (b *blockWriter) add(pairs []Pair) (err error) {
	largest := b.largest
	for i := range pairs {
		largest = max(largest, uint64(max(pairs[i].Value, ^pairs[i].Value))+uint64(pairs[i].Value)>>63)
	}
	b.largest = largest
	for len(pairs) > 0 && err == nil {
		var n int
		b.block, n = appendRecords(b.block, b.prev, pairs, blockSize)
		switch {
		case n == len(pairs):
			b.prev = append(b.prev[:0], pairs[n-1].Key...)
		case len(b.block) > 0:
			err = b.flush()
		default:
			n, err = 1, b.addLong(pairs[0])
		}
		pairs = pairs[n:]
	}
	return err
}

func (b *blockWriter) flush() error {
	var first record
	if !first.parse(b.block, 0) {
		return nil
	}
	block := b.block
	b.block, b.prev = b.block[:0], b.prev[:0]
	return b.appendRow(block[first.start:first.end], block, 0)
}

// addLong writes the block of a long key straight from the key, so that nothing here grows to its size.
func (b *blockWriter) addLong(p Pair) error {
	n := min(len(p.Key), blockSize)
	err := b.appendRow(p.Key, append(appendHeader(b.block, 0, len(p.Key), p.Value), p.Key[:n]...), 0)
	for ; n < len(p.Key) && err == nil; n += blockSize {
		err = b.appendRow(p.Key, p.Key[n:min(n+blockSize, len(p.Key))], continuedRow)
	}
	return err
}

func (b *blockWriter) appendRow(first, data []byte, flags byte) error {
	b.key = append(b.key[:1], label(first)...)
	if len(first) >= maxLabel {
		b.key = binary.BigEndian.AppendUint64(b.key, b.serial)
		b.serial++
	}
	if b.key[0] == blockSection {
		b.run.noteRow(first, b.largest)
	}
	return b.appender.Append(b.key, b.compressor.compress(data, flags))
}

func (b *blockWriter) end() error {
	if err := b.flush(); err != nil {
		return err
	}
	return b.appender.EndSpan()
}

func (b *blockWriter) close() { b.appender.Close() }
