package spill

import "fmt"

// Reducer combines two values of one key. It must be associative and commutative.
// A nil Reducer is the sum, and reports an *OverflowError.
type Reducer func(a, b int64) int64

// Fold reduces value into *total. It reports false, and leaves *total alone, if a sum overflows.
func (r Reducer) Fold(total *int64, value int64) (ok bool) {
	if r != nil {
		*total = r(*total, value)
		return true
	}
	sum := *total + value
	if (sum^*total)&(sum^value) < 0 {
		return false
	}
	*total = sum
	return true
}

// OverflowError says that the sum for a key does not fit in 64 bits.
type OverflowError struct{ Key []byte }

func (e *OverflowError) Error() string {
	const shown = 60
	if len(e.Key) > shown {
		return fmt.Sprintf("the sum for the key that starts %q overflows 64 bits", e.Key[:shown])
	}
	return fmt.Sprintf("the sum for key %q overflows 64 bits", e.Key)
}
