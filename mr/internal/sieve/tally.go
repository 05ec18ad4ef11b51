package sieve

import "math"

// sums stand for the keys of a pass, whatever their order.
type sums struct {
	checksum uint64 // of each key's hash times its value
	total    int64  // of the values alone
}

// add takes keys with their values, which are all 1 if there are none.
func (s *sums) add(hashes []uint64, values []int64) {
	var more sums
	if values == nil {
		for _, hash := range hashes {
			more.checksum += hash
		}
		more.total = int64(len(hashes))
	}
	for i, value := range values {
		more.checksum += hashes[i] * uint64(value)
		more.total += value
	}
	s.join(more)
}

func (s *sums) join(more sums) {
	s.checksum += more.checksum
	s.total += more.total
}

// excess holds what saturated cells could not. Many cells share an entry, so that it is an upper bound too.
type excess [1 << 12]int64

func (e *excess) add(cell uint64, value int64) {
	entry := &e[cell%uint64(len(e))]
	*entry += min(value, math.MaxInt64-*entry)
}

// A tally is what one goroutine has seen. The sieve collects it afterwards, so that workers share no counter.
type tally struct {
	sums
	excess excess
	groups cursor
	// So many keys, of so many bytes, have come from the dictionary.
	absorbed, absorbedBytes int64
}

func (s *Sieve) newTally() *tally {
	t := &tally{groups: s.groups.newCursor()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tallies = append(s.tallies, t)
	return t
}

func (t *tally) join(other *tally) {
	other.groups.flush()
	t.sums.join(other.sums)
	for i, value := range &other.excess {
		t.excess.add(uint64(i), value)
	}
	t.absorbed += other.absorbed
	t.absorbedBytes += other.absorbedBytes
}
