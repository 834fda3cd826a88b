//! A loopback port that can stop listening and come back under the same number.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::{AsRawFd, OwnedFd};

use nix::libc::linger;
use nix::sys::socket::{self, AddressFamily, SockFlag, SockType, SockaddrIn, sockopt};

use super::{Connection, WaitSet};
use crate::{Error, Result};

pub struct TcpPort {
    address: SocketAddr,
    listener: Option<TcpListener>,
    /// Bound but never listening: keeps the number from being handed out while closed.
    _reservation: OwnedFd,
}

impl TcpPort {
    pub fn listen() -> Result<Self> {
        let (reservation, address) = reserve().map_err(Error::host("reserve a loopback port"))?;
        let mut port = Self {
            address,
            listener: None,
            _reservation: reservation,
        };
        port.reopen()?;
        Ok(port)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn close(&mut self) {
        if let Some(listener) = self.listener.take() {
            // A child between fork and exec holds a copy, which would go on listening.
            let _ = socket::shutdown(listener.as_raw_fd(), socket::Shutdown::Both);
        }
    }

    pub fn reopen(&mut self) -> Result<()> {
        if self.listener.is_none() {
            let listener = listen_at(self.address);
            self.listener = Some(listener.map_err(Error::host("listen on a loopback port"))?);
        }
        Ok(())
    }

    /// The connection will end in a reset, which the client sees as an error, not as end of file.
    pub fn accept_abortive(&self) -> Option<Connection> {
        self.accept_with(linger {
            l_onoff: 1,
            l_linger: 0,
        })
    }

    pub fn accept(&self) -> Option<Connection> {
        self.accept_with(linger {
            l_onoff: 0,
            l_linger: 0,
        })
    }

    pub fn wait_on<'fd>(&'fd self, set: &mut WaitSet<'fd>) {
        if let Some(listener) = &self.listener {
            set.readable(listener);
        }
    }

    fn accept_with(&self, linger: linger) -> Option<Connection> {
        let (stream, _) = self.listener.as_ref()?.accept().ok()?;
        stream.set_nonblocking(true).ok()?;
        stream.set_nodelay(true).ok()?;
        socket::setsockopt(&stream, sockopt::Linger, &linger).ok()?;
        Some(Connection::new(stream))
    }
}

fn reserve() -> nix::Result<(OwnedFd, SocketAddr)> {
    let fd = socket::socket(
        AddressFamily::Inet,
        SockType::Stream,
        SockFlag::SOCK_CLOEXEC,
        None,
    )?;
    socket::setsockopt(&fd, sockopt::ReuseAddr, &true)?;
    socket::bind(fd.as_raw_fd(), &SockaddrIn::new(127, 0, 0, 1, 0))?;
    let port = socket::getsockname::<SockaddrIn>(fd.as_raw_fd())?.port();
    Ok((fd, (Ipv4Addr::LOCALHOST, port).into()))
}

fn listen_at(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}
