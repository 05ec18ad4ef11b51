package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

//go:generate go -C gen run ./slots -out ../slots_amd64.s -stubs ../slots_stubs_amd64.go -pkg kernel

const (
	// MaxInline is the longest key that a [Slot] holds.
	MaxInline = 23
	// ProbeLen is the most tokens that one [Kernel.Locate] takes.
	ProbeLen = 256
	// lanes is how many tokens the assembly takes in one step.
	lanes = 8
	// packLen is how many bytes the assembly reads at the start of each token.
	packLen = 32
)

// Key is a short key, padded with bytes that are emptyPad less its length. So
// equal keys are equal words, "a" differs from "a\x00", and zero is no key.
// The words are the bytes in little-endian order. Every longer key becomes all
// ones, so that they all have one home, which stays in the cache.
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
	longs  [ProbeLen + blockLen]uint32
	// These have a bit for each token.
	missed, long [ProbeLen / blockLen]uint64
	n            int
}

const slotWords = 4

// Key is the key of token i.
func (p *Probes) Key(i uint32) *Key { return &p.keys[i%ProbeLen].Key }

// Home is the index in the table where token i belongs.
func (p *Probes) Home(i uint32) uint32 { return p.homes[i%ProbeLen] / slotWords }

// Locate finds each token's key and its home in the table, whose length is a power
// of two. It returns the indexes of the tokens that are too long for a slot. There
// is at least one span, and they ascend by Start. A home depends on the kernel, and
// needs no seed: colliding keys only miss.
func (k Kernel) Locate(p *Probes, table []Slot, text []byte, spans []Span) (long []uint32) {
	p.n, p.long = len(spans), [len(p.long)]uint64{}
	direct := len(spans)
	for direct > 0 && int(spans[direct-1].Start)+packLen > len(text) {
		direct--
	}
	if direct -= direct % lanes; direct > 0 {
		k.locate(p, 0, table, text, spans[:direct])
	}
	for at := direct; at < len(spans); at += lanes {
		k.locateStep(p, at, table, text, spans[at:min(at+lanes, len(spans))])
	}
	if p.long == [len(p.long)]uint64{} {
		return nil
	}
	return p.longs[:k.ones(p.longs[:], p.long[:])]
}

// locateStep locates up to one step of tokens without reading past the text.
func (k Kernel) locateStep(p *Probes, at int, table []Slot, text []byte, spans []Span) {
	var step [lanes]Span
	if int(spans[len(spans)-1].Start)+packLen <= len(text) {
		copy(step[:], spans)
		k.locate(p, at, table, text, step[:])
		return
	}
	var copies [lanes * packLen]byte
	for i, s := range spans {
		n := copy(copies[i*packLen:][:packLen], text[s.Start:s.End])
		step[i] = Span{uint32(i * packLen), uint32(i*packLen + n)}
	}
	k.locate(p, at, table, copies[:], step[:])
}

// Fetch starts to load the homes of the located tokens.
func (p *Probes) Fetch(table []Slot) { fetch(&table[0].Value, p.steps()) }

// MatchesWide reports whether [Kernel.Match] takes so few instructions for a
// token that the cache misses of a warm table overlap without [Probes.Fetch].
func (k Kernel) MatchesWide() bool { return k == AVX2 || k == AVX512 }

// steps is the homes of the tokens, and of the padding of their last step.
func (p *Probes) steps() []uint32 { return p.homes[:(p.n+lanes-1)/lanes*lanes] }

// Match returns the indexes of the located tokens that fit a slot and are not in their home.
func (k Kernel) Match(p *Probes, table []Slot) (misses []uint32) {
	missed := p.missed[:(p.n+blockLen-1)/blockLen]
	k.match(missed, table, p.keys[:], p.steps())
	for i := range missed {
		missed[i] &^= p.long[i]
	}
	missed[len(missed)-1] &= ^uint64(0) >> (-p.n & (blockLen - 1))
	return p.misses[:k.ones(p.misses[:], missed)]
}

// Hit reports whether [Kernel.Match] found token i.
func (p *Probes) Hit(i int) bool {
	return (p.missed[i/blockLen]|p.long[i/blockLen])>>(i%blockLen)&1 == 0
}

// Bump adds one to the value of each token that is neither a miss nor long.
// Counting those too and taking them back spares the loop a branch.
func (k Kernel) Bump(p *Probes, table []Slot, misses, long []uint32) {
	homes := p.homes[:p.n]
	whole := len(homes) / lanes * lanes
	if whole > 0 {
		k.bump(table, homes[:whole])
	}
	bumpPortable(table, homes[whole:])
	for _, i := range misses {
		slotAt(table, p.homes[i%ProbeLen]).Value--
	}
	if len(long) > 0 {
		table[p.Home(long[0])].Value -= int64(len(long))
	}
}

// slotAt needs no bounds check, since homes are masked to the table.
func slotAt(table []Slot, home uint32) *Slot {
	return (*Slot)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(table)), 8*uintptr(home)))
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

// paddings give, for each length, the bytes of a [Key] that are the token's, and the others.
var paddings = func() (rows [MaxInline + 2]struct {
	keep, pad Key
	_         [2]uint64 // a row is a cache line
}) {
	for n, keep := range KeyMasks {
		pad := uint64(emptyPad-n) * 0x0101010101010101
		rows[n].keep, rows[n].pad = keep, Key{pad &^ keep.A, pad &^ keep.B, pad &^ keep.C}
	}
	rows[MaxInline+1].pad = Key{^uint64(0), ^uint64(0), ^uint64(0)}
	return rows
}()

// locatePortable fills in p from token at on. Each token can be read as packLen bytes.
func locatePortable(p *Probes, at int, table []Slot, text []byte, spans []Span) {
	mask, start := uint32(len(table)-1)*slotWords, unsafe.Pointer(unsafe.SliceData(text))
	keys, homes, rows := p.keys[at:][:len(spans)], p.homes[at:][:len(spans)], &paddings
	for i := range spans {
		row, from := &rows[MaxInline+1], (*[packLen]byte)(unsafe.Add(start, spans[i].Start))
		if n := uint64(spans[i].End - spans[i].Start); n <= MaxInline {
			row = &rows[n]
		} else {
			p.long[uint8(at+i)/blockLen] |= 1 << (uint(at+i) % blockLen)
		}
		a := binary.LittleEndian.Uint64(from[0:])&row.keep.A | row.pad.A
		b := binary.LittleEndian.Uint64(from[8:])&row.keep.B | row.pad.B
		c := binary.LittleEndian.Uint64(from[16:])&row.keep.C | row.pad.C
		key := &keys[i].Key
		key.A, key.B, key.C = a, b, c
		homes[i] = uint32((a+bits.RotateLeft64(b, 21)+bits.RotateLeft64(c, 42))*0x9e3779b97f4a7c15>>45) & mask
	}
}

// matchPortable sets the bit of each token whose home holds another key.
func matchPortable(missed []uint64, table, keys []Slot, homes []uint32) {
	clear(missed)
	for at := 0; at < len(homes); at += lanes {
		h, k, mask := (*[lanes]uint32)(homes[at:]), (*[lanes]Slot)(keys[at:]), uint64(0)
		// The last token goes first, and each shifts in the borrow of negating its difference.
		next := func(i int) {
			_, differs := bits.Sub64(0, slotAt(table, h[i]).Key.diff(&k[i].Key), 0)
			mask, _ = bits.Add64(mask, mask, differs)
		}
		next(7)
		next(6)
		next(5)
		next(4)
		next(3)
		next(2)
		next(1)
		next(0)
		missed[uint(at)/blockLen] |= mask << (uint(at) % blockLen)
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
		slotAt(table, home).Value++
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
