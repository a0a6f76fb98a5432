// Package parallel runs independent work on all cores, with results in a fixed order.
package parallel

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Map returns f of each item, in the items' order.
func Map[T, R any](items []T, f func(T) R) []R {
	results, _ := TryMap(items, func(item T) (R, error) { return f(item), nil })
	return results
}

// TryMap is [Map] for work that can fail. It tries every item, and returns the errors in the items' order.
func TryMap[T, R any](items []T, f func(T) (R, error)) ([]R, []error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = f(item)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	return results, slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}
