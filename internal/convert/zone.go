package convert

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// NewZone finds an IANA time zone.
func NewZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%q is not a time zone; use an IANA name such as UTC, Europe/Berlin or Asia/Shanghai", name)
	}
	return zone, nil
}

// zoneHours has the abbreviations of RFC 822, and others that have one meaning.
var zoneHours = map[string]int{
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "МСК": 3, "WIB": 7, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}

// zoneRegions has the names of North American zones, which leave daylight saving to the date.
var zoneRegions = map[string]func() (*time.Location, error){
	"Eastern": lazyZone("America/New_York"), "Central": lazyZone("America/Chicago"),
	"Mountain": lazyZone("America/Denver"), "Pacific": lazyZone("America/Los_Angeles"),
}

func lazyZone(name string) func() (*time.Location, error) {
	return sync.OnceValues(func() (*time.Location, error) { return NewZone(name) })
}

// namedZone reads an offset, an abbreviation or a name. The field's own zone has
// the first claim on an abbreviation, so CST is China's for Asia/Shanghai.
func namedZone(name string, own *time.Location, year int) (*time.Location, error) {
	switch {
	case name == "":
		return own, nil
	case name == "Z", name == "z", name == "UT", name == "UTC", name == "GMT":
		return time.UTC, nil
	case name[0] == '+', name[0] == '-':
		digits := strings.ReplaceAll(name[1:], ":", "") + "0000"
		hours, minutes := atoi(digits[:2]), atoi(digits[2:4])
		if hours > 23 || minutes > 59 {
			return nil, errNoDay
		}
		return time.FixedZone("", atoi(name[:1]+"60")*(hours*60+minutes)), nil
	}
	for region, zone := range zoneRegions {
		switch name {
		case region, region + " Time", region + " time", region[:1] + "T":
			// Arizona keeps Mountain Time, without daylight saving.
			if winter, _ := time.Date(year, time.January, 1, 0, 0, 0, 0, own).Zone(); winter == region[:1]+"ST" && strings.HasPrefix(own.String(), "America/") {
				return own, nil
			}
			return zone()
		case region + " Standard Time":
			name = region[:1] + "ST"
		case region + " Daylight Time":
			name = region[:1] + "DT"
		}
	}
	for _, month := range []time.Month{time.January, time.July} {
		if abbreviation, offset := time.Date(year, month, 1, 0, 0, 0, 0, own).Zone(); abbreviation == name {
			return time.FixedZone(name, offset), nil
		}
	}
	if hours, ok := zoneHours[name]; ok {
		return time.FixedZone(name, hours*3600), nil
	}
	return nil, fmt.Errorf("%s may be any of several zones; set zone to the one that the page means, and if that is not enough leave the name out with regex", name)
}
