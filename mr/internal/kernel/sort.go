package kernel

import (
	"math/bits"
	"slices"
)

//go:generate go -C gen run ./sort -out ../sort_amd64.s -stubs ../sort_stubs_amd64.go -pkg kernel

const (
	// SortSlack is the spare capacity that [Kernel.Sort] needs in both slices.
	SortSlack = 16
	// rankLen is the size up to which comparing all pairs beats partitioning.
	rankLen = 32
)

// Sort sorts distinct words, using as many words of scratch. It is a quicksort
// that never branches on a comparison: a partition compresses each vector to
// both sides, and a small range is placed by counting the smaller words.
func (k Kernel) Sort(words, scratch []int64) {
	_, _ = words[:len(words)+SortSlack], scratch[:len(words)+SortSlack]
	k.quicksort(words, scratch[:cap(scratch)], 2*bits.Len(uint(len(words))))
}

func (k Kernel) quicksort(words, scratch []int64, tries int) {
	for ; len(words) > rankLen; tries-- {
		if tries == 0 {
			slices.Sort(words)
			return
		}
		a, b, c := words[len(words)/4], words[len(words)/2], words[len(words)/4*3]
		pivot := max(min(a, b), min(max(a, b), c))
		done, low := k.partition(words, scratch, pivot)
		low = partitionPortable(words, scratch, pivot, done, low)
		copy(words[low:], scratch)
		k.quicksort(words[:low], scratch, tries-1)
		words = words[low:]
	}
	if len(words) > 1 {
		k.sortSmall(words)
	}
}

// partitionPortable goes on with a partition that has done some words. It packs
// those below the pivot at the front, and the others into high.
func partitionPortable(words, high []int64, pivot int64, done, low int) int {
	for i := done; i < len(words); i++ {
		word := words[i]
		words[low], high[i-low] = word, word
		low += less(word, pivot)
	}
	return low
}

func sortSmallPortable(words []int64) {
	for i := 1; i < len(words); i++ {
		word := words[i]
		for j := i; j > 0; j-- {
			words[j], word = max(words[j-1], word), min(words[j-1], word)
		}
		words[0] = word
	}
}

func less(a, b int64) int {
	if a < b {
		return 1
	}
	return 0
}
