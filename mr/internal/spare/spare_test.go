package spare

import (
	"runtime/debug"
	"testing"
	"weak"

	"example.com/wordcount/mr/internal/memory"
)

func TestRound(t *testing.T) {
	for n := 64 << 10; n < 1<<40; n += n/7 + 1 {
		if class := Round(n); class < n || class > n+n/4 || Round(class) != class {
			t.Fatalf("Round(%d) = %d", n, class)
		}
	}
}

func TestIdleMemoryIsReusedOrCollected(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	budget := memory.NewBudget(32<<20, 1)
	budget.OnGarbage = debug.FreeOSMemory
	first := NewBuffer(2<<20, budget)
	first.Release()
	if NewBuffer(2<<20-100, budget) != first {
		t.Error("a buffer of the same class was not reused")
	}
	idle := weak.Make(first)
	first.Release()
	if NewBuffer(1<<20, budget); idle.Value() != nil {
		t.Error("a sixteenth of the budget lies idle beside a new buffer")
	}
}
