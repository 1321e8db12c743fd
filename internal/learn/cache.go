package learn

import (
	"context"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
)

// Cache holds one value within the memory budget, which may evict it. Its owner
// must see to a call of Clear. The zero value is empty, and safe for concurrent use.
type Cache[T any] struct {
	mutex  sync.Mutex
	value  *T
	memory *budget.Cached
}

// Get returns the value, or nil.
func (c *Cache[T]) Get() *T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.value
}

// Put replaces the value, or only drops the old one if there is no room.
func (c *Cache[T]) Put(ctx context.Context, value *T, bytes int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.memory.Release()
	c.value = nil
	c.memory = budget.Cache(ctx, bytes, c.Clear)
	if c.memory != nil {
		c.value = value
	}
}

// Clear drops the value.
func (c *Cache[T]) Clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.memory.Release()
	c.value, c.memory = nil, nil
}
