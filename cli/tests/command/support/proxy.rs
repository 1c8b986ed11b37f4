//! A proxy on loopback that changes a test server's replies.

use harness::TestServer;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

/// Reads one whole RESP value into `raw`, and returns its strings.
fn read_value(reader: &mut impl BufRead, raw: &mut Vec<u8>) -> io::Result<Vec<String>> {
    let mut line = String::new();
    if reader.read_line(&mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    raw.extend(line.as_bytes());
    match (&line[..1], line[1..].trim().parse::<usize>()) {
        ("*", Ok(items)) => Ok((0..items)
            .map(|_| read_value(reader, raw))
            .collect::<io::Result<Vec<_>>>()?
            .concat()),
        ("$", Ok(length)) => {
            let start = raw.len();
            reader.take(length as u64 + 2).read_to_end(raw)?;
            Ok(vec![
                String::from_utf8_lossy(&raw[start..start + length]).into(),
            ])
        }
        _ => Ok(Vec::new()),
    }
}

fn relay_commands(
    client: &TcpStream,
    port: u16,
    edit_reply: &impl Fn(&str, Vec<u8>) -> Option<Vec<u8>>,
) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    let (mut requests, mut replies) = (BufReader::new(client), BufReader::new(&server));
    client.set_nodelay(true)?;
    loop {
        let (mut request, mut reply) = (Vec::new(), Vec::new());
        let name = read_value(&mut requests, &mut request)?.remove(0);
        (&server).write_all(&request)?;
        read_value(&mut replies, &mut reply)?;
        let Some(reply) = edit_reply(&name, reply) else {
            return Ok(());
        };
        (&*client).write_all(&reply)?;
    }
}

/// Returns the proxy's address. `edit_reply` takes a command's name and its raw reply, and returns
/// the reply to send, or `None` to close the connection.
pub fn start_proxy(
    server: &TestServer,
    edit_reply: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + Sync + 'static,
) -> String {
    let (listener, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.port);
    let (address, edit_reply) = (
        listener.local_addr().unwrap().to_string(),
        Arc::new(edit_reply),
    );
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let edit_reply = Arc::clone(&edit_reply);
            thread::spawn(move || relay_commands(&client, port, &*edit_reply));
        }
    });
    address
}
