package sqldb

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// zoneStep is shorter than any summer time has lasted.
const zoneStep = 14 * 24 * 60 * 60

// shift is a change of a zone's offset, somewhere in (after, at].
type shift struct {
	after, at int
	offset    int
}

// readZone learns a server's time zone from how it shows instants from 1970 to
// 2038. Its name cannot be used: most servers say only SYSTEM, or CST.
func readZone(ctx context.Context, q Querier, name string) (*time.Location, error) {
	var instants []int
	for t := zoneStep; t < math.MaxInt32-zoneStep; t += zoneStep {
		instants = append(instants, t)
	}
	offsets, err := offsetsAt(ctx, q, instants)
	if err != nil {
		return nil, err
	}
	var shifts []shift
	for i := 1; i < len(instants); i++ {
		if offsets[i] != offsets[i-1] {
			shifts = append(shifts, shift{instants[i-1], instants[i], offsets[i]})
		}
	}
	if len(shifts) == 0 && offsets[0] == 0 {
		return time.UTC, nil
	}
	if err := narrow(ctx, q, shifts); err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(name, tzData(offsets[0], shifts))
}

// narrow finds the second of every shift, bisecting all of them at once.
func narrow(ctx context.Context, q Querier, shifts []shift) error {
	middles := make([]int, len(shifts))
	for slices.ContainsFunc(shifts, func(s shift) bool { return s.at-s.after > 1 }) {
		for i, s := range shifts {
			middles[i] = s.after + (s.at-s.after)/2
		}
		offsets, err := offsetsAt(ctx, q, middles)
		if err != nil {
			return err
		}
		for i := range shifts {
			if offsets[i] == shifts[i].offset {
				shifts[i].at = middles[i]
			} else {
				shifts[i].after = middles[i]
			}
		}
	}
	return nil
}

// offsetsAt gives the zone's seconds east of UTC at each Unix time.
func offsetsAt(ctx context.Context, q Querier, instants []int) ([]int, error) {
	query := []byte("SELECT CONCAT_WS(' '")
	for _, t := range instants {
		query = fmt.Appendf(query, ",TIMESTAMPDIFF(SECOND,'1970-01-01',FROM_UNIXTIME(%d))", t)
	}
	var answer string
	if err := q.QueryRowContext(ctx, string(query)+")").Scan(&answer); err != nil {
		return nil, err
	}
	walls := strings.Fields(answer)
	if len(walls) != len(instants) {
		return nil, fmt.Errorf("the server converted %d of %d times to its zone", len(walls), len(instants))
	}
	offsets := make([]int, len(walls))
	for i, text := range walls {
		wall, err := strconv.Atoi(text)
		if err != nil {
			return nil, err
		}
		offsets[i] = wall - instants[i]
	}
	return offsets, nil
}

// tzData writes a zone in the format of RFC 8536, version 1, which is the only
// way to give package time one with shifts.
func tzData(first int, shifts []shift) []byte {
	offsets := []int{first}
	var times, kinds []byte
	for _, s := range shifts {
		// The first kind is kept for the time before any shift.
		if !slices.Contains(offsets[1:], s.offset) {
			offsets = append(offsets, s.offset)
		}
		times = binary.BigEndian.AppendUint32(times, uint32(s.at))
		kinds = append(kinds, byte(1+slices.Index(offsets[1:], s.offset)))
	}
	data := append([]byte("TZif"), make([]byte, 16)...)
	for _, count := range []int{0, 0, 0, len(shifts), len(offsets), 1} {
		data = binary.BigEndian.AppendUint32(data, uint32(count))
	}
	data = slices.Concat(data, times, kinds)
	for _, offset := range offsets {
		data = append(binary.BigEndian.AppendUint32(data, uint32(offset)), 0, 0)
	}
	return append(data, 0)
}
