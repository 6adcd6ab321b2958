// Package learn turns a page and the values on it into fields of a spec, and into a test.
//
// A value binds later calls if a user typed it, or if it is in an expectation that learn did not write.
// What a learnt selector merely gave on a page binds nothing. notes.go keeps the two apart, and tells
// the fields that learn wrote, which it may replace, from those of a person, which stay while they are right.
//
// Nothing is written until the new spec has loaded and its tests have run, and then all files are written or none.
package learn
