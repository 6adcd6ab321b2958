package cli

import (
	"os"
	"runtime"
	"runtime/pprof"
)

// gcHeadroom is the garbage that may gather between collections, beyond the
// usual doubling of the heap. A crawl keeps little and drops a tree for each
// page, so without it the collector runs every few pages.
const gcHeadroom = 40 << 20

// roomForGarbage holds a block that the collector counts but that is never
// touched, and so takes no memory. Unlike a high GOGC, it does not multiply a
// heap that is large already. A GOGC in the environment is left to decide alone.
func roomForGarbage() (release func()) {
	var block []byte
	if os.Getenv("GOGC") == "" {
		block = make([]byte, gcHeadroom)
	}
	return func() { runtime.KeepAlive(block) }
}

// profileCPU writes a profile to path, if that is not empty, until stop is called.
func profileCPU(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // a profile is no result
	}, pprof.StartCPUProfile(file)
}
