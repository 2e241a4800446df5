package engine

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The kernel's tables are not read in one step, so a busy one can leave out a line.
const (
	ownerTries = 5
	ownerPause = 10 * time.Millisecond
)

// plainAddress returns a URL at which a command reaches the side until ctx ends, once admit has been given its process group.
// A sandboxed side has only a Unix socket. The port that stands in for it serves no other program of the machine,
// which could otherwise ask the service what the holdouts have sent.
func (r *run) plainAddress(ctx context.Context) (address string, admit func(group int), _ error) {
	reach := r.client.Reach()
	if reach.Socket == "" {
		return reach.Own, func(int) {}, nil
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", func(int) {}, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	return "http://" + listener.Addr().String(), func(group int) {
		for {
			outside, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go func() {
				defer outside.Close()
				if comesFrom(group, outside) {
					forward(outside, reach.Socket)
				}
			}()
		}
	}, nil
}

// forward leaves errors to the two ends, which see a connection close.
func forward(outside net.Conn, socket string) {
	inside, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return
	}
	defer inside.Close()
	go func() {
		_, _ = io.Copy(inside, outside)
		_ = inside.CloseWrite()
	}()
	_, _ = io.Copy(outside, inside)
}

// comesFrom reports whether a process of the group, or one below it, holds the other end of a connection.
func comesFrom(group int, conn net.Conn) bool {
	for range ownerTries {
		if socket := otherEnd(conn); socket != "" && slices.ContainsFunc(processesOf(group), func(process string) bool {
			return holds(process, socket)
		}) {
			return true
		}
		time.Sleep(ownerPause)
	}
	return false
}

// otherEnd returns the name that /proc gives the client's socket, or "".
func otherEnd(conn net.Conn) string {
	const localField, remoteField, inodeField = 1, 2, 9
	inTable := func(address net.Addr) string {
		at := address.(*net.TCPAddr)
		ip := at.IP.To4()
		return fmt.Sprintf("%02X%02X%02X%02X:%04X", ip[3], ip[2], ip[1], ip[0], at.Port)
	}
	client, server := inTable(conn.RemoteAddr()), inTable(conn.LocalAddr())
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			f := strings.Fields(line)
			if len(f) > inodeField && strings.HasSuffix(f[localField], client) && strings.HasSuffix(f[remoteField], server) {
				return "socket:[" + f[inodeField] + "]"
			}
		}
	}
	return ""
}

// processesOf returns the folders in /proc of a group's processes, and of all that they have started.
func processesOf(group int) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	children := map[string][]string{}
	for _, process := range all {
		stat, _ := os.ReadFile(process + "/stat")
		var state, parent string
		var itsGroup int
		// The program's name comes first, and may hold anything.
		_, _ = fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent, &itsGroup)
		if itsGroup == group {
			found = append(found, process)
		} else {
			children["/proc/"+parent] = append(children["/proc/"+parent], process)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

func holds(process, socket string) bool {
	descriptors, _ := filepath.Glob(process + "/fd/*")
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor)
		return target == socket
	})
}
