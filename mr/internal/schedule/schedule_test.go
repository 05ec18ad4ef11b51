package schedule

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/wordcount/mr/internal/memory"
)

func TestWorkGoesOnBetweenAnyTwoPauses(t *testing.T) {
	ctx, fail := context.WithCancelCause(t.Context())
	s := New(ctx, fail, memory.NewBudget(1<<20, 1), 1, 1)
	defer s.Close()
	var steps atomic.Int64
	started := make(chan struct{})
	s.Add(func(task *Task) (err error) {
		for close(started); err == nil; err = task.Yield() {
			steps.Add(1)
		}
		return err
	})
	var worker sync.WaitGroup
	defer worker.Wait()
	defer fail(nil)
	worker.Go(func() { s.Work(0) })
	<-started
	s.Pause()
	for round := range 20 {
		before := steps.Load()
		s.Resume()
		if s.Pause(); steps.Load() == before {
			t.Fatalf("nothing was done before pause %d", round)
		}
	}
}
