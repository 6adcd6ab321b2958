// Package xslices has what the standard package slices lacks.
package xslices

// Map returns the result of convert for each element, in order. It never returns nil.
func Map[T, U any](from []T, convert func(T) U) []U {
	to := make([]U, len(from))
	for i, v := range from {
		to[i] = convert(v)
	}
	return to
}
