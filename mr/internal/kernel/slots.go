package kernel

import (
	"encoding/binary"
	"math/bits"
)

//go:generate go -C gen run ./slots -out ../slots_amd64.s -stubs ../slots_stubs_amd64.go -pkg kernel

const (
	// MaxInline is the longest key that a [Slot] holds.
	MaxInline = 23
	// ProbeLen is the most tokens that one [Kernel.Probe] takes.
	ProbeLen = 256
	// lanes is how many tokens the assembly takes in one step.
	lanes = 8
	// packLen is how many bytes the assembly reads at the start of each token.
	packLen = 32
)

// Key is a short key, padded with bytes that are emptyPad less its length. So
// equal keys are equal words, "a" differs from "a\x00", and zero is no key.
// The words are the bytes in little-endian order. Every longer key becomes all
// ones, so that they all miss in one slot, which stays in the cache.
type Key struct{ A, B, C uint64 }

const emptyPad = 0xfe

// Len is the length of the key, and past MaxInline for a longer one or for none.
func (k *Key) Len() int { return int(emptyPad - byte(k.C>>56)) }

// diff is zero if the keys are equal, and takes no branch to find out.
func (k *Key) diff(other *Key) uint64 { return (k.A ^ other.A) | (k.B ^ other.B) | (k.C ^ other.C) }

// Slot is an entry of a table, half a cache line.
type Slot struct {
	Key   Key
	Value int64
}

// Probes is the result of looking up a batch of tokens. Allocated by itself, it
// is aligned to a cache line, as the kernels prefer.
type Probes struct {
	keys [ProbeLen]Slot // Value means nothing
	// homes count words, which assembly can scale to bytes for free.
	homes  [ProbeLen]uint32
	misses [ProbeLen + blockLen]uint32
	missed [ProbeLen / blockLen]uint64
}

const slotWords = 4

// Key is the key of token i.
func (p *Probes) Key(i uint32) *Key { return &p.keys[i%ProbeLen].Key }

// Home is the index in the table where token i belongs.
func (p *Probes) Home(i uint32) uint32 { return p.homes[i%ProbeLen] / slotWords }

// Probe looks for each token in its home slot of the table, whose length is a
// power of two, and returns the indexes of those that are not there. There is at
// least one span, and they ascend by Start. A home depends on the kernel, and
// needs no seed: colliding keys only miss.
//
// Each step is a loop of its own, because short loops overlap best.
func (k Kernel) Probe(p *Probes, table []Slot, text []byte, spans []Span) (misses []uint32) {
	n := len(spans)
	homes, missed := p.homes[:(n+lanes-1)/lanes*lanes], p.missed[:(n+blockLen-1)/blockLen]
	direct := n
	for direct > 0 && int(spans[direct-1].Start)+packLen > len(text) {
		direct--
	}
	if direct -= direct % lanes; direct > 0 {
		k.pack(p.keys[:], text, spans[:direct])
	}
	for at := direct; at < n; at += lanes {
		k.packStep(p.keys[at:], text, spans[at:min(at+lanes, n)])
	}
	k.hash(homes, p.keys[:], uint32(len(table)-1)*slotWords)
	k.match(missed, table, p.keys[:], homes)
	missed[len(missed)-1] &= ^uint64(0) >> (-n & (blockLen - 1))
	return p.misses[:k.ones(p.misses[:], missed)]
}

// packStep packs up to one step of tokens without reading past the text.
func (k Kernel) packStep(keys []Slot, text []byte, spans []Span) {
	var step [lanes]Span
	if int(spans[len(spans)-1].Start)+packLen <= len(text) {
		copy(step[:], spans)
		k.pack(keys, text, step[:])
		return
	}
	var copies [lanes * packLen]byte
	for i, s := range spans {
		n := copy(copies[i*packLen:][:packLen], text[s.Start:s.End])
		step[i] = Span{uint32(i * packLen), uint32(i*packLen + n)}
	}
	k.pack(keys, copies[:], step[:])
}

// Bump adds one to the value of the home of each of n tokens.
func (k Kernel) Bump(p *Probes, table []Slot, n int) {
	homes := p.homes[:n]
	whole := len(homes) / lanes * lanes
	if whole > 0 {
		k.bump(table, homes[:whole])
	}
	bumpPortable(table, homes[whole:])
}

// Displace moves missed keys, none longer than [MaxInline], into their homes
// with values[miss]. Of the two entries in the home and its neighbour, the key's
// own or else the smaller gives way, and the other moves to the neighbour. If sum
// is set, the key's own value is added unless that overflows. Any other entry that
// gives way is appended to evicted, which must have room for every miss.
func (k Kernel) Displace(evicted []Slot, p *Probes, table []Slot, misses []uint32, values []int64, sum bool) []Slot {
	if len(misses) == 0 {
		return evicted
	}
	var sumMask int64
	if sum {
		sumMask = -1
	}
	_ = values[misses[len(misses)-1]]
	return evicted[:len(evicted)+k.displace(evicted[len(evicted):][:len(misses)], p, table, misses, values, sumMask)]
}

// KeyMasks select, for each n, the first n bytes of a [Key].
var KeyMasks = func() (masks [MaxInline + 1]Key) {
	word := func(n int) uint64 { return 1<<(8*max(n, 0)) - 1 }
	for n := range masks {
		masks[n] = Key{word(n), word(n - 8), word(n - 16)}
	}
	return masks
}()

func packPortable(keys []Slot, text []byte, spans []Span) {
	keys = keys[:len(spans)]
	for i, s := range spans {
		n, pad := s.End-s.Start, uint64(emptyPad-(s.End-s.Start))*0x0101010101010101
		if n > MaxInline {
			n, pad = 0, ^uint64(0)
		}
		keep := &KeyMasks[n]
		from := (*[packLen]byte)(text[s.Start:])
		a := (binary.LittleEndian.Uint64(from[0:])^pad)&keep.A ^ pad
		b := (binary.LittleEndian.Uint64(from[8:])^pad)&keep.B ^ pad
		c := (binary.LittleEndian.Uint64(from[16:])^pad)&keep.C ^ pad
		keys[i].Key = Key{a, b, c}
	}
}

func hashPortable(homes []uint32, keys []Slot, mask uint32) {
	for i := range homes {
		key := &keys[i].Key
		high, low := bits.Mul64(key.A+key.C^0x9e3779b97f4a7c15, key.B^0xd6e8feb86659fd93)
		homes[i] = uint32((high^low)>>24) & mask
	}
}

// matchPortable sets the bit of each token whose home holds another key.
func matchPortable(missed []uint64, table, keys []Slot, homes []uint32) {
	for block := range missed {
		var mask uint64
		for i := min((block+1)*blockLen, len(homes)) - 1; i >= block*blockLen; i-- {
			diff := table[homes[i]/slotWords].Key.diff(&keys[i].Key)
			mask = mask<<1 | (diff|-diff)>>63
		}
		missed[block] = mask
	}
}

func onesPortable(dst []uint32, masks []uint64) (n int) {
	for block, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			dst[n] = uint32(block*blockLen + bits.TrailingZeros64(mask))
			n++
		}
	}
	return n
}

func bumpPortable(table []Slot, homes []uint32) {
	for _, home := range homes {
		table[home/slotWords].Value++
	}
}

// displacePortable takes no branch, since none of its cases is predictable.
func displacePortable(evicted []Slot, p *Probes, table []Slot, misses []uint32, values []int64, sumMask int64) (n int) {
	zeroMask := func(x uint64) int64 { return ^(int64(x|-x) >> 63) }
	for _, i := range misses {
		key, home := p.Key(i), p.Home(i)
		first, second := &table[home], &table[home^1]
		isFirst, isSecond := zeroMask(key.diff(&first.Key)), zeroMask(key.diff(&second.Key))
		loser := home ^ uint32(uint64((second.Value-first.Value)&^isFirst|isSecond)>>63)
		evicted[n] = table[loser]
		merge := (isFirst | isSecond) & sumMask
		value := values[i] + evicted[n].Value&merge
		if (value^values[i])&(value^evicted[n].Value&merge) < 0 {
			value, merge = values[i], 0
		}
		n += int(1 + (merge | zeroMask(evicted[n].Key.C)))
		*second = table[loser^1]
		first.Key, first.Value = *key, value
	}
	return n
}
