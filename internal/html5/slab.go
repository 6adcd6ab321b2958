package html5

import "strings"

const (
	// chunkSize is how many values a slab allocates at once.
	chunkSize = 512
	// keptChunks is how many chunks a pooled slab keeps, which caps a pooled parser near 6 MB.
	keptChunks = 64
	// keptEntries is the size of the largest list or map that a pooled parser keeps.
	keptEntries = 1024
)

// slab hands out zeroed values, and takes them all back at once.
type slab[T any] struct {
	chunk  []T // the last of chunks[:opened]
	used   int // of chunk
	chunks [][]T
	opened int
}

func (s *slab[T]) next() *T {
	if s.used == len(s.chunk) {
		s.openChunk()
	}
	s.used++
	return &s.chunk[s.used-1]
}

// spare gives an empty list to append to, which must then be passed to keep.
func (s *slab[T]) spare() []T {
	const usualLength = 16
	if len(s.chunk)-s.used < usualLength {
		s.openChunk()
	}
	return s.chunk[s.used:s.used]
}

// keep claims a list begun with spare, which may have outgrown the chunk.
func (s *slab[T]) keep(list []T) []T {
	s.used = min(s.used+len(list), len(s.chunk))
	return list[:len(list):len(list)]
}

func (s *slab[T]) openChunk() {
	if s.opened == len(s.chunks) {
		s.chunks = append(s.chunks, make([]T, chunkSize))
		// Memory fresh from the kernel takes two page faults if it is read before it is written, as a node's links are.
		clear(s.chunks[s.opened])
	}
	s.chunk, s.used = s.chunks[s.opened], 0
	s.opened++
}

// recycle zeroes what was handed out, so that the pool holds on to no page.
func (s *slab[T]) recycle() {
	if s.opened == 0 {
		return
	}
	clear(s.chunk[:s.used])
	for _, chunk := range s.chunks[:min(s.opened-1, keptChunks)] {
		clear(chunk)
	}
	if len(s.chunks) > keptChunks {
		s.chunks = append([][]T(nil), s.chunks[:keptChunks]...)
	}
	*s = slab[T]{chunks: s.chunks}
}

func (s *slab[T]) fill(value T) {
	for _, chunk := range s.chunks {
		for i := range chunk {
			chunk[i] = value
		}
	}
}

func recycleList[T any](list []T) []T {
	if cap(list) > keptEntries {
		return nil
	}
	clear(list[:cap(list)])
	return list[:0]
}

func recycleMap[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > keptEntries {
		return map[K]V{}
	}
	clear(m)
	return m
}

// textSlab builds many short strings in one allocation. It is never reused, so
// a string kept by mistake wastes memory but cannot change.
type textSlab struct{ strings.Builder }

// begin makes room for a string of about size bytes, and returns where it starts.
func (s *textSlab) begin(size int) int {
	const chunkBytes = 4096
	if s.Cap()-s.Len() < size {
		s.Reset()
		s.Grow(max(size, chunkBytes))
	}
	return s.Len()
}

func (s *textSlab) since(start int) string { return s.String()[start:] }
