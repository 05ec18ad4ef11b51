package corpus

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// PhraseLen is the number of tokens in a planted phrase.
const PhraseLen = 10

// Planted is prose in which long n-grams do not recur, with phrases of known counts on lines
// of their own. Each phrase first occurs at a random place, so the start of the text tells little.
type Planted struct {
	Size int64 // of the prose
	Seed uint64
	// Top phrases have the counts from Least upwards. Each lower count has a phrase too.
	Top, Least int
}

// Phrase returns the phrase of a rank, from 0, and its count.
func (p Planted) Phrase(rank int) (phrase string, count int) {
	return fmt.Sprintf("This is notice #%d and all of it is boilerplate", rank), p.Least + p.Top - 1 - rank
}

// List is the top phrases, one a line.
func (p Planted) List() (list []byte) {
	for rank := range p.Top {
		phrase, _ := p.Phrase(rank)
		list = append(append(list, phrase...), '\n')
	}
	return list
}

// Answer is what a count of the top phrases prints, highest first.
func (p Planted) Answer() (answer []byte) {
	for rank := range p.Top {
		phrase, count := p.Phrase(rank)
		answer = fmt.Appendf(answer, "%s\t%d\n", phrase, count)
	}
	return answer
}

// Chunks yields the text in pieces of whole lines, each valid until the next.
func (p Planted) Chunks(yield func([]byte) bool) {
	type occurrence struct {
		offset int64
		phrase *string
	}
	var due []occurrence
	random := rand.New(rand.NewPCG(p.Seed, 0))
	for rank := range p.Top + p.Least - 1 {
		phrase, count := p.Phrase(rank)
		first := random.Int64N(p.Size)
		for range count {
			due = append(due, occurrence{first + random.Int64N(p.Size-first), &phrase})
		}
	}
	slices.SortFunc(due, func(a, b occurrence) int { return cmp.Compare(a.offset, b.offset) })
	var offset int64
	var lines []byte
	for piece := range (Corpus{Kind: English, Size: p.Size, Seed: p.Seed}).Chunks {
		offset, lines = offset+int64(len(piece)), lines[:0]
		for ; len(due) > 0 && due[0].offset < offset; due = due[1:] {
			lines = append(append(lines, *due[0].phrase...), '\n')
		}
		if !yield(piece) || len(lines) > 0 && !yield(lines) {
			return
		}
	}
}
