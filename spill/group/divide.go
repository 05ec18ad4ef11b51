package group

import "sync"

// Divide divides n pieces of work that cannot fail into a range for each worker, and waits for them.
func Divide(n, workers int, work func(from, to int)) {
	workers = max(min(workers, n), 1)
	var running sync.WaitGroup
	for i := 1; i < workers; i++ {
		running.Go(func() { work(n*i/workers, n*(i+1)/workers) })
	}
	work(0, n/workers)
	running.Wait()
}
