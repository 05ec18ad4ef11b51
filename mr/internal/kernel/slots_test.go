package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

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
			long := k.Locate(&p, table, text, spans)
			p.Fetch(table)
			misses := k.Match(&p, table)
			Portable.Locate(&portable, table, text, spans)
			var wantLong, wantMisses []uint32
			bumped := slices.Clone(table)
			for i, s := range spans {
				token, home := string(text[s.Start:s.End]), p.Home(uint32(i))
				key, ok := held[home]
				switch {
				case len(token) > MaxInline:
					wantLong = append(wantLong, uint32(i))
				case !ok || key != token:
					wantMisses = append(wantMisses, uint32(i))
				default:
					bumped[home].Value++
				}
				if p.Hit(i) != (ok && key == token) {
					t.Fatalf("%v: Hit is %v for %q", k, p.Hit(i), token)
				}
				if key := *p.Key(uint32(i)); key != *portable.Key(uint32(i)) || min(key.Len(), MaxInline+1) != min(len(token), MaxInline+1) {
					t.Fatalf("%v packed %q as %x", k, token, key)
				}
			}
			if !slices.Equal(misses, wantMisses) || !slices.Equal(long, wantLong) {
				t.Fatalf("%v missed %v and %v, want %v and %v", k, misses, long, wantMisses, wantLong)
			}
			if k.Bump(&p, table, misses, long); !slices.Equal(table, bumped) {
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
			k.Locate(&p, table, text, spans)
			misses := k.Match(&p, table)
			got := k.Displace(make([]Slot, 1, 1+len(misses)), &p, table, misses, values, round%3 > 0)
			want := Portable.Displace(make([]Slot, 1, 1+len(misses)), &p, twin, misses, values, round%3 > 0)
			if !slices.Equal(got, want) || !slices.Equal(table, twin) {
				t.Fatalf("%v, round %d: evicted %v, want %v", k, round, got, want)
			}
		}
	}
}

func TestSearchStopsAtAnEmptyWordOrItsTag(t *testing.T) {
	const refMask, n = 1<<6 - 1, 64
	random := rand.New(rand.NewPCG(11, 12))
	words := make([]uint64, n*LineLen)
	for i := range words {
		if i%LineLen < i/LineLen%(LineLen+4) {
			words[i] = random.Uint64N(8)<<61 | (1 + random.Uint64N(refMask))
		}
	}
	searches, want := make([]Search, n+SearchAhead), make([]Search, n+SearchAhead)
	for i := range n {
		tag, at := random.Uint64N(8)<<61, i*LineLen
		searches[i] = Search{Slot: 8 * uint64(at), Tag: tag}
		for at%LineLen < LineLen-1 && words[at] != 0 && words[at]&^refMask != tag {
			at++
		}
		want[i] = Search{Slot: 8 * uint64(at), Tag: tag}
	}
	for _, k := range Available() {
		got := slices.Clone(searches)
		if k.Search(unsafe.Pointer(&words[0]), got, n, refMask); !slices.Equal(got, want) {
			t.Errorf("%v found %v, want %v", k, got, want)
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
