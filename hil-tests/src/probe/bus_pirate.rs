//! For OpenOCD: a Bus Pirate in raw-wire mode, which carries SWD bit by bit.

use super::dap::{Dap, Fault, Register};
use super::{Malformed, Protocol};
use crate::chip::Chip;

const ENTER_BITBANG: u8 = 0x00;
const ENTER_RAW_WIRE: u8 = 0x05;
const READ_BYTE: u8 = 0x06;
const READ_BIT: u8 = 0x07;
const SEND_1_BYTE: u8 = 0x10;
const SEND_16_BYTES: u8 = 0x1F;
const DONE: u8 = 0x01;

const REQUEST_READ: u8 = 1 << 2;
const ACK_OK: u64 = 0b001;
const ACK_FAULT: u64 = 0b100;
const ACK_BITS: u32 = 3;

#[derive(Clone, Copy, Default)]
enum Transfer {
    #[default]
    None,
    /// A lone byte was sent. It was an SWD request if the host goes on to listen.
    Requested(u8),
    AwaitingData(Register),
}

#[derive(Default)]
pub struct BusPirate {
    dap: Dap,
    raw_wire: bool,
    transfer: Transfer,
    /// What the target drives next, lowest bit first.
    response: u64,
}

impl Protocol for BusPirate {
    fn serve(
        &mut self,
        chip: &mut Chip,
        input: &mut Vec<u8>,
        output: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        let mut rest = input.as_slice();
        while let Some((&command, after)) = rest.split_first() {
            let length = match command {
                SEND_1_BYTE..=SEND_16_BYTES if self.raw_wire => {
                    usize::from(command - SEND_1_BYTE) + 1
                }
                _ => 0,
            };
            let Some((data, after)) = after.split_at_checked(length) else {
                break;
            };
            self.execute(chip, command, data, output);
            rest = after;
        }
        *input = rest.to_vec();
        Ok(())
    }
}

impl BusPirate {
    fn execute(&mut self, chip: &mut Chip, command: u8, data: &[u8], output: &mut Vec<u8>) {
        match (self.raw_wire, command) {
            (_, ENTER_BITBANG) => {
                self.raw_wire = false;
                output.extend(b"BBIO1");
            }
            (false, ENTER_RAW_WIRE) => {
                self.raw_wire = true;
                output.extend(b"RAW1");
            }
            (false, _) => {}
            (true, SEND_1_BYTE..=SEND_16_BYTES) => {
                self.send(chip, data);
                output.resize(output.len() + 1 + data.len(), DONE);
            }
            (true, READ_BYTE) => output.push(self.listen(chip, 8)),
            (true, READ_BIT) => output.push(self.listen(chip, 1)),
            // Clock ticks, speed, mode and power.
            (true, _) => output.push(DONE),
        }
    }

    fn send(&mut self, chip: &mut Chip, data: &[u8]) {
        self.response = 0;
        self.transfer = match (self.transfer, data) {
            (_, &[request]) => Transfer::Requested(request),
            (Transfer::AwaitingData(register), &[a, b, c, d, _parity]) => {
                // The host has had its acknowledgement already.
                let _ = self
                    .dap
                    .write(chip, register, u32::from_le_bytes([a, b, c, d]));
                Transfer::None
            }
            _ => Transfer::None,
        };
    }

    fn listen(&mut self, chip: &mut Chip, bit_count: u32) -> u8 {
        if let Transfer::Requested(request) = self.transfer {
            self.response = self.respond(chip, request).unwrap_or(ACK_FAULT);
        }
        let bits = self.response & ((1 << bit_count) - 1);
        self.response >>= bit_count;
        bits as u8
    }

    fn respond(&mut self, chip: &mut Chip, request: u8) -> Result<u64, Fault> {
        let register = Register::from_request(request >> 1);
        if request & REQUEST_READ == 0 {
            self.transfer = Transfer::AwaitingData(register);
            return self.dap.acknowledge(register).map(|()| ACK_OK);
        }
        self.transfer = Transfer::None;
        let value = self.dap.read(chip, register)?;
        let parity = u64::from(value.count_ones() % 2);
        Ok(ACK_OK | (u64::from(value) | parity << 32) << ACK_BITS)
    }
}
