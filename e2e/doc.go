// Package e2e tests crawlrun as its users meet it: as processes, with real
// servers on loopback. It has no code but its tests.
package e2e
