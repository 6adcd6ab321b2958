package fetch

import (
	"context"
	"sync"
	"time"
)

// memo remembers answers for a time and within a budget, and works each out
// once however many ask. When the young generation has used half the budget it
// becomes the old one, so whatever was not asked for in a generation is forgotten.
type memo[K comparable, V any] struct {
	life   context.Context
	budget int
	now    func() time.Time

	mu         sync.Mutex
	young, old map[K]answer[V]
	spent      int
	flights    map[K]*flight[V]
}

type answer[V any] struct {
	value V
	keep  time.Duration
	cost  int
	since time.Time
}

type flight[V any] struct {
	done  chan struct{}
	value V
	err   error
}

func newMemo[K comparable, V any](life context.Context, budget int) *memo[K, V] {
	return &memo[K, V]{life: life, budget: budget, now: time.Now, young: map[K]answer[V]{}, flights: map[K]*flight[V]{}}
}

// known returns a remembered answer.
func (m *memo[K, V]) known(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(key)
}

// get returns a remembered answer, or else load's. Errors are not remembered.
// load runs apart from ctx, so that one caller who leaves does not fail the rest.
func (m *memo[K, V]) get(ctx context.Context, key K, load func(context.Context) (answer[V], error)) (V, error) {
	m.mu.Lock()
	value, ok := m.find(key)
	f := m.flights[key]
	if !ok && f == nil {
		f = &flight[V]{done: make(chan struct{})}
		m.flights[key] = f
		go m.fly(key, f, load)
	}
	m.mu.Unlock()
	if ok {
		return value, nil
	}
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// forget drops the answer for key if it is stale.
func (m *memo[K, V]) forget(key K, stale func(V) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.find(key); ok && stale(value) {
		m.put(key, answer[V]{cost: m.young[key].cost})
	}
}

func (m *memo[K, V]) fly(key K, f *flight[V], load func(context.Context) (answer[V], error)) {
	a, err := load(m.life)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		a.since = m.now()
		m.put(key, a)
	}
	f.value, f.err = a.value, err
	delete(m.flights, key)
	close(f.done)
}

func (m *memo[K, V]) find(key K) (V, bool) {
	a, ok := m.young[key]
	if !ok {
		if a, ok = m.old[key]; ok {
			m.put(key, a)
		}
	}
	return a.value, ok && m.now().Sub(a.since) < a.keep
}

func (m *memo[K, V]) put(key K, a answer[V]) {
	if m.spent += a.cost - m.young[key].cost; m.spent > m.budget/2 {
		m.old, m.young, m.spent = m.young, map[K]answer[V]{}, a.cost
	}
	m.young[key] = a
}
