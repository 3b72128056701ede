package cuda

import (
	"strconv"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	archFlag = lazy.Regexp(`^(?:-arch|--gpu-architecture|-code|--gpu-code|-gencode|--generate-code)([= ].*)?$`)
	archName = lazy.Regexp(`(sm|compute)_(\d+)([af]?)`)
)

// chooseArch takes the flags that name architectures out of flags, and returns
// the one to build for, as in "90a". Only one cubin is needed: the nearest that
// runs on the device. Virtual architectures stand for the device's own.
func chooseArch(flags []string, device core.Device) (arch string, rest []string, err error) {
	var named string
	for i := 0; i < len(flags); i++ {
		match := archFlag().FindStringSubmatch(flags[i])
		switch {
		case match == nil:
			rest = append(rest, flags[i])
		case match[1] == "" && i+1 < len(flags):
			i++
			named += " " + flags[i]
		default:
			named += match[1]
		}
	}
	own := capability(device)
	var nearest int64
	var unfit string
	for _, match := range archName().FindAllStringSubmatch(named, -1) {
		number, _ := strconv.ParseInt(match[2], 10, 64)
		switch suffix := match[3]; {
		case match[1] == "compute" && suffix == "":
		case number/10 != own/10 || number > own || suffix == "a" && number != own:
			unfit = match[0]
		case number > nearest || number == nearest && suffix != "":
			arch, nearest = match[2]+suffix, number
		}
	}
	if arch != "" {
		return arch, rest, nil
	}
	if unfit != "" {
		return "", nil, blame("kernel.flags", "code for %s cannot run on %s; leave the architecture out to build for the device", unfit, device.Label)
	}
	return strconv.FormatInt(own, 10), rest, nil
}
