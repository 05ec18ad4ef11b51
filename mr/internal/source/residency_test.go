package source

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/wordcount/mr/internal/memory"
)

// dropsPerGB has workers take splits in order, each for a random time. It fails
// if more is resident than the splits in use are allowed.
func dropsPerGB(t testing.TB, workers int, splitSize int64) float64 {
	const splits = 4000
	type split struct{ from, to, doneAt int64 }
	var (
		r                    residency
		inUse                []split
		now, offset, allowed int64
		drops                int
	)
	random, resident := rand.New(rand.NewPCG(1, 2)), map[int64]bool{}
	for taken := int64(0); taken < splits || len(inUse) > 0; {
		if taken < splits && len(inUse) < workers {
			taken++
			s := split{offset, taken*splitSize - random.Int64N(100), now + 1000 + random.Int64N(1000)}
			r.use(s.from, s.to)
			for page := s.from / memory.HugePage; page <= (s.to-1)/memory.HugePage; page++ {
				resident[page] = true
			}
			inUse, offset, allowed = append(inUse, s), s.to, allowed+allowance(s.from, s.to)
			continue
		}
		first := 0
		for i, s := range inUse {
			if s.doneAt < inUse[first].doneAt {
				first = i
			}
		}
		done := inUse[first]
		inUse, now = append(inUse[:first], inUse[first+1:]...), done.doneAt
		r.release(done.from, done.to, func(from, to int64) {
			for drops++; from < to; from += memory.HugePage {
				delete(resident, from/memory.HugePage)
			}
		})
		if allowed -= allowance(done.from, done.to); int64(len(resident))*memory.HugePage > allowed {
			t.Fatalf("%d workers: %d pages are resident for %d splits of %d bytes", workers, len(resident), len(inUse), splitSize)
		}
	}
	return float64(drops) / float64(offset) * 1e9
}

func TestMoreWorkersDropPagesLessOften(t *testing.T) {
	for _, size := range []int64{300 << 10, 4 << 20, 5<<20 + 1234} {
		few := dropsPerGB(t, 2, size)
		for _, workers := range []int{64, 192} {
			if many := dropsPerGB(t, workers, size); many > few/2 {
				t.Errorf("splits of %d bytes: %.0f drops a GB with %d workers, and %.0f with 2", size, many, workers, few)
			}
		}
	}
}

// BenchmarkContention counts what a few cores cannot time.
func BenchmarkContention(b *testing.B) {
	for _, workers := range []int{2, 64, 192} {
		b.Run(fmt.Sprint(workers, "-workers"), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(dropsPerGB(b, workers, 4<<20), "madvise/GB")
			}
		})
	}
}
