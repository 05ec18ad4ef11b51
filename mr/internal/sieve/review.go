package sieve

import "sync/atomic"

// The rest of the input need not be like its start, so the first pass is reviewed each time that it has grown by a quarter.

// leastStretch is how many keys of each worker a review needs, since its combiner and its sample hold some back.
const leastStretch = 1 << 18

// progress says how many keys there have been, and how many of them would have been spilled.
type progress struct{ keys, novel int64 }

// Review is told how many keys the first pass has made, how many the dictionary holds, and how many
// times as large all of the input is. It reports whether so few are new that spilling them would cost
// less than a second pass, if the rest is like the last stretch. Calls must not overlap.
func (s *Sieve) Review(keys, held int64, scale float64) (isSpillCheap bool) {
	now, last := progress{keys, s.novel.Load() + held}, s.reviewed
	if now.keys-last.keys < max(last.keys/4, int64(s.Workers)*leastStretch) {
		return false
	}
	s.reviewed = now
	rate := float64(now.novel-last.novel) / float64(now.keys-last.keys)
	s.bypass.Store(insertCost*rate > 1)
	all := float64(keys) * scale
	novel := float64(now.novel) + rate*(all-float64(keys))
	// A short stretch of repeats must not make a whole corpus spill.
	return 2*now.novel < now.keys && spillCost*novel < all
}

// HasRival reports whether a key that is no candidate is in the top of what
// has been absorbed, so that one pass will not do. It must not overlap Absorb.
func (s *Sieve) HasRival() bool {
	var rival int64
	for _, a := range s.absorbers {
		rival = max(rival, a.rival)
	}
	ahead := 0
	for _, count := range s.counts {
		if count > rival {
			ahead++
		}
	}
	return ahead < s.Top && rival >= s.Min
}

// novelty estimates how many of the keys that bypass the dictionary would have been new to
// it. It remembers one hash in sampleShare, and so stands for a table of a million keys.
type novelty struct {
	recent     [1 << 12]uint64
	unreported int64
}

func (n *novelty) sample(hashes []uint64, total *atomic.Int64) {
	const sampleShare, reportStep = 256, 1 << 13
	for _, hash := range hashes {
		if hash%sampleShare != 0 {
			continue
		}
		if slot := &n.recent[hash/sampleShare%uint64(len(n.recent))]; *slot != hash {
			*slot, n.unreported = hash, n.unreported+sampleShare
		}
	}
	if n.unreported >= reportStep {
		total.Add(n.unreported)
		n.unreported = 0
	}
}
