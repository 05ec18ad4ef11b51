package dict

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"example.com/wordcount/mr/internal/kernel"
)

// Taking and leaving a lock each write to a line that all workers write to. A visit also changes two counters.
const (
	writesOfVisit = 2 + 3
	writesOfChunk = 2 + 1
)

// BenchmarkContention counts what a few cores cannot time. Each worker gets the
// same number of tokens, of Zipf's distribution, some of them too long for its table.
func BenchmarkContention(b *testing.B) {
	const batches, batchLen = 500, 1000
	k, err := kernel.Default()
	if err != nil {
		b.Fatal(err)
	}
	count := func(c *Combiner, seed int) error {
		zipf := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(seed))), 1.1, 1, 1<<23)
		text, spans := []byte(nil), make([]kernel.Span, batchLen)
		for range batches {
			text = text[:0]
			for i := range spans {
				start, n := len(text), zipf.Uint64()
				if text = strconv.AppendUint(text, n, 10); n%8 == 7 {
					text = append(text, "_that_is_too_long_for_a_slot"...)
				}
				spans[i] = kernel.Span{Start: uint32(start), End: uint32(len(text))}
			}
			if err := c.Count(text, spans); err != nil {
				return err
			}
		}
		return c.Drain()
	}
	for _, workers := range []int{2, 64, 192} {
		b.Run(fmt.Sprint(workers, "-workers"), func(b *testing.B) {
			for b.Loop() {
				d := newDictionary(b, Config{Kernel: k, Workers: workers, Limit: 1 << 30})
				combiners := make([]*Combiner, workers)
				var group sync.WaitGroup
				for i := range combiners {
					combiners[i] = d.NewCombiner()
					group.Go(func() {
						if err := errors.Join(count(combiners[i], i), combiners[i].Close()); err != nil {
							b.Error(err)
						}
					})
				}
				group.Wait()
				var moved, visits, counted int64
				for _, c := range combiners {
					moved, visits = moved+c.moved, visits+c.visits
				}
				for _, p := range read(b, d.Unsorted()) {
					counted += p.value
				}
				tokens, chunks := int64(workers)*batches*batchLen, int64(len(d.arena.chunks))
				if counted != tokens {
					b.Fatalf("counted %d tokens of %d", counted, tokens)
				}
				b.ReportMetric(float64(moved)/float64(visits+chunks), "keys/lock")
				b.ReportMetric(float64(visits*writesOfVisit+chunks*writesOfChunk)/float64(tokens)*1e6, "shared-writes/Mtoken")
				b.ReportMetric(float64(moved)/float64(tokens), "keys-moved/token")
			}
		})
	}
}
