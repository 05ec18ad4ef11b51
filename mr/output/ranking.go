package output

// Contrasts arrive in key order and leave by G², which is what package spill does for counts, in
// and beyond memory. So each travels as a pair. Its value is G²'s bits, which order as G² does since
// it is never negative. Its key is a serial number, which keeps the order of the keys whatever
// follows, then the two counts, and then the key itself.

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"runtime"

	"example.com/wordcount/mr"
	"example.com/wordcount/spill"
)

const (
	serialLen        = 8
	packedBatch      = 64 << 10
	minRankingMemory = 8 << 20
)

// unranked passes contrasts to visit in key order. As a spill.Parts it is one part.
type unranked func(ctx context.Context, visit func(contrast) error) error

func (unranked) Len() int                 { return 1 }
func (u unranked) Open() spill.PartReader { return u }
func (unranked) Close() error             { return nil }

func (u unranked) Read(ctx context.Context, _ int, yield func([]spill.Pair) error) error {
	var (
		serial uint64
		text   = make([]byte, 0, 2*packedBatch)
		pairs  []spill.Pair
	)
	flush := func() error {
		batch := pairs
		text, pairs = text[:0], pairs[:0]
		return yield(batch)
	}
	err := u(ctx, func(c contrast) error {
		start := len(text)
		text = binary.BigEndian.AppendUint64(text, serial)
		text = append(binary.AppendUvarint(binary.AppendUvarint(text, uint64(c.a)), uint64(c.b)), c.key...)
		pairs = append(pairs, spill.Pair{Key: text[start:], Value: int64(math.Float64bits(c.g2))})
		if serial++; len(text) < packedBatch {
			return nil
		}
		return flush()
	})
	if err != nil || len(pairs) == 0 {
		return err
	}
	return flush()
}

func unpack(p spill.Pair) contrast {
	a, n := binary.Uvarint(p.Key[serialLen:])
	b, m := binary.Uvarint(p.Key[serialLen+n:])
	return contrast{key: p.Key[serialLen+n+m:], a: int64(a), b: int64(b), g2: math.Float64frombits(uint64(p.Value))}
}

// rankingLimits takes the memory of a ranking out of j's.
func rankingLimits(j *mr.Job) spill.Limits {
	memory := cmp.Or(j.Memory, mr.MachineMemory()/2)
	j.Memory = max(memory/2, mr.MinMemory)
	return spill.Limits{Workers: cmp.Or(j.Threads, runtime.GOMAXPROCS(0)), Memory: max(memory-j.Memory, minRankingMemory)}
}

// rank orders contrasts by G², and keeps the first top of them unless that is 0. It leaves their ratios out.
// The result may be read until scratch is closed.
func rank(ctx context.Context, all unranked, top int, scratch *spill.Runs, l spill.Limits) (_ contrasts, err error) {
	var ranked spill.Parts
	if top > 0 {
		ranked, err = spill.Top(ctx, all, top, true, scratch, l)
	} else {
		ranked, err = spill.ByCount(ctx, all, scratch, l)
	}
	return func(visit func([]contrast) error) error {
		var batch []contrast
		// With one worker, a scan is in order.
		return spill.Scan(ctx, ranked, 1, func() func([]spill.Pair) error {
			return func(pairs []spill.Pair) error {
				batch = batch[:0]
				for _, p := range pairs {
					batch = append(batch, unpack(p))
				}
				return visit(batch)
			}
		})
	}, err
}
