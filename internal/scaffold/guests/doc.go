// Package guests has only tests, of the Rust, Zig and AssemblyScript SDKs and templates.
// They host modules themselves, to give them exact spaces, hints and outcomes.
package guests
