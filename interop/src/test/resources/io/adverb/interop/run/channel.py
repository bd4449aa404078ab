"""Waits on a connection-manager channel of librdmacm in every way, and prints what each way found."""
import ctypes
import errno
import os
import select
import signal
import socket
import struct

cm = ctypes.CDLL('librdmacm.so.1', use_errno=True)
cm.rdma_create_event_channel.restype = ctypes.POINTER(ctypes.c_int)
channel = cm.rdma_create_event_channel()
descriptor = channel[0]
poll, epoll = select.poll(), select.epoll()
poll.register(descriptor, select.POLLIN)
epoll.register(descriptor, select.EPOLLIN)


def print_readiness(seconds):
    print(len(select.select([descriptor], [], [], seconds)[0]), len(poll.poll(0)), len(epoll.poll(0)))


def print_event():
    event = ctypes.c_void_p()
    failed = cm.rdma_get_cm_event(channel, ctypes.byref(event))
    print(errno.errorcode[ctypes.get_errno()] if failed else 'event')


RDMA_PS_TCP = 0x106
identifier = ctypes.c_void_p()
cm.rdma_create_id(channel, ctypes.byref(identifier), None, RDMA_PS_TCP)
print_readiness(0)
cm.rdma_resolve_addr(identifier, None, struct.pack('=HH4s8x', socket.AF_INET, 9, socket.inet_aton('127.0.0.1')), 2000)
print_readiness(60)
print_event()
print_readiness(0)

signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
print_event()
signal.setitimer(signal.ITIMER_REAL, 0)

os.set_blocking(descriptor, False)
print_event()
