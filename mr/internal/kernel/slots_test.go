package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/wordcount/mr/internal/kernel/guard"
)

// randomSpans overlap, and are often equal or differ only in trailing NULs.
func randomSpans(t *testing.T, random *rand.Rand) ([]byte, []Span) {
	text := make([]byte, 1+random.IntN(400))
	for i := range text {
		text[i] = byte(random.IntN(12) / 10 * (1 + random.IntN(3)))
	}
	spans := make([]Span, 1+random.IntN(ProbeLen))
	for i := range spans {
		start := random.IntN(len(text) + 1)
		spans[i] = Span{uint32(start), uint32(min(start+random.IntN(1+random.IntN(300)), len(text)))}
	}
	slices.SortFunc(spans, func(a, b Span) int { return int(a.Start) - int(b.Start) })
	return guard.Copy(t, text), spans
}

func TestProbeHitsExactlyTheKeysAtHome(t *testing.T) {
	for _, k := range Available() {
		random := rand.New(rand.NewPCG(3, 4))
		table, held := make([]Slot, 64), map[uint32]string{}
		var p, portable Probes
		for range 300 {
			text, spans := randomSpans(t, random)
			misses := slices.Clone(k.Probe(&p, table, text, spans))
			Portable.Probe(&portable, table, text, spans)
			var want []uint32
			for i, s := range spans {
				if key, ok := held[p.Home(uint32(i))]; !ok || key != string(text[s.Start:s.End]) {
					want = append(want, uint32(i))
				}
				if key := *p.Key(uint32(i)); key != *portable.Key(uint32(i)) || min(key.Len(), MaxInline+1) != min(int(s.End-s.Start), MaxInline+1) {
					t.Fatalf("%v packed %q as %x", k, text[s.Start:s.End], key)
				}
			}
			if !slices.Equal(misses, want) {
				t.Fatalf("%v missed %v, want %v", k, misses, want)
			}
			bumped := slices.Clone(table)
			Portable.Bump(&p, bumped, len(spans))
			if k.Bump(&p, table, len(spans)); !slices.Equal(table, bumped) {
				t.Fatalf("%v bumped other slots", k)
			}
			for i, s := range spans {
				if s.End-s.Start <= MaxInline {
					table[p.Home(uint32(i))].Key, held[p.Home(uint32(i))] = *p.Key(uint32(i)), string(text[s.Start:s.End])
				}
			}
		}
	}
}

func TestDisplaceMatchesItsTwin(t *testing.T) {
	for _, k := range Available() {
		random := rand.New(rand.NewPCG(9, 10))
		table, twin := make([]Slot, 16), make([]Slot, 16)
		var p Probes
		for round := range 200 {
			text, spans := randomSpans(t, random)
			values := make([]int64, len(spans))
			for i, s := range spans {
				spans[i].End = min(s.End, s.Start+MaxInline)
				values[i] = int64(random.Uint64()) >> (round % 2 * 60)
			}
			misses := k.Probe(&p, table, text, spans)
			got := k.Displace(make([]Slot, 1, 1+len(misses)), &p, table, misses, values, round%3 > 0)
			want := Portable.Displace(make([]Slot, 1, 1+len(misses)), &p, twin, misses, values, round%3 > 0)
			if !slices.Equal(got, want) || !slices.Equal(table, twin) {
				t.Fatalf("%v, round %d: evicted %v, want %v", k, round, got, want)
			}
		}
	}
}

func TestSort(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, k := range Available() {
		for round := range 400 {
			n := round / 2 * []int{1, 29}[round%2]
			words := make([]int64, n+SortSlack)
			for i := range words {
				words[i] = int64(random.Uint64()<<16) | int64(i)
			}
			if round%7 == 0 {
				slices.Sort(words)
			}
			want := slices.Clone(words)
			slices.Sort(want[:n])
			if k.Sort(words[:n], make([]int64, n+SortSlack)); !slices.Equal(words, want) {
				t.Fatalf("%v did not sort %d words", k, n)
			}
		}
	}
}
