package redisstore

import (
	"strings"
	"testing"

	"crawlrun/internal/panics"
)

func TestAPanicInACallReachesItsCaller(t *testing.T) {
	err := panics.Catch(func() error {
		_, _ = Interruptible(t.Context(), func() (int, error) { panic("in the client") })
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "in the client") {
		t.Errorf("got %v", err)
	}
}
