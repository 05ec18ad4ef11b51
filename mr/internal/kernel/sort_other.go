//go:build !amd64

package kernel

func (Kernel) partition(_, _ []int64, _ int64) (done, low int) { return 0, 0 }

func (Kernel) sortSmall(words []int64) { sortSmallPortable(words) }

func (Kernel) rank(ranks []uint32, t Tree, heads []Head) { rankPortable(ranks, t, heads) }
