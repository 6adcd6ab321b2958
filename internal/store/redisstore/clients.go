package redisstore

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Clients keeps one client for each URL, until Close. The zero value is ready, and it is safe for concurrent use.
type Clients struct {
	mu    sync.Mutex
	byURL map[string]*client
}

type client struct {
	redis.UniversalClient
	board hostBoard
}

// Dial is the package's Dial, for a client that the caller must not close. A failure is not remembered.
func (c *Clients) Dial(ctx context.Context, url string) (redis.UniversalClient, error) {
	if known := c.known(url); known != nil {
		return known.UniversalClient, nil
	}
	// The lock is not held meanwhile, or each caller would wait in turn for a server that is down.
	dialled, err := Dial(ctx, url)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if first := c.byURL[url]; first != nil {
		_ = dialled.Close() // it was never used
		return first.UniversalClient, nil
	}
	if c.byURL == nil {
		c.byURL = map[string]*client{}
	}
	c.byURL[url] = &client{dialled, hostBoard{client: dialled, process: rand.Text()}}
	return dialled, nil
}

func (c *Clients) known(url string) *client {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byURL[url]
}

// Close ends every client.
func (c *Clients) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, client := range c.byURL {
		_ = client.Close() // nothing is under way on it
	}
	c.byURL = nil
}
