package highwater

import (
	"iter"
	"maps"
)

// A Map is a map that gives memory back as it empties, which Go's own never does.
// The zero Map is empty and ready.
type Map[K comparable, V any] struct {
	entries map[K]V
	size    Mark
}

// Get returns the value for a key, or the zero value.
func (m *Map[K, V]) Get(key K) V { return m.entries[key] }

// Has reports whether a key has a value.
func (m *Map[K, V]) Has(key K) bool {
	_, ok := m.entries[key]
	return ok
}

// Put sets the value for a key.
func (m *Map[K, V]) Put(key K, v V) {
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	m.entries[key] = v
	m.size.Note(len(m.entries))
}

// Delete removes a key.
func (m *Map[K, V]) Delete(key K) {
	if delete(m.entries, key); m.size.Fallen(len(m.entries)) {
		m.entries = maps.Collect(m.All())
		m.size.Reset(len(m.entries))
	}
}

// All returns the entries. One that is deleted meanwhile may still be yielded.
func (m *Map[K, V]) All() iter.Seq2[K, V] { return maps.All(m.entries) }
