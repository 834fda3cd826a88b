//! For probe-rs: the protocol of the Glasgow applet, raw SWD transfers in COBS frames.

use super::dap::{Dap, Fault, Register};
use super::{Malformed, Protocol, take_complete};
use crate::chip::Chip;

const ROOT_ENDPOINT: u8 = 0;
const SWD_ENDPOINT: u8 = 1;

const IDENTIFY: u8 = 0x00;
const GET_REFERENCE_CLOCK: u8 = 0x10;
const GET_DIVISOR: u8 = 0x11;
const SET_DIVISOR: u8 = 0x12;
const ASSERT_RESET: u8 = 0x20;
const RELEASE_RESET: u8 = 0x21;

const SEQUENCE_FLAG: u8 = 0x20;
const READ_FLAG: u8 = 0x02;
const REPLY_DATA: u8 = 0x01;
const REPLY_WRITTEN: u8 = 0x11;
const REPLY_FAULT: u8 = 0x14;

#[derive(Default)]
pub struct Glasgow {
    dap: Dap,
    divisor: [u8; 2],
}

impl Protocol for Glasgow {
    fn serve(
        &mut self,
        chip: &mut Chip,
        input: &mut Vec<u8>,
        output: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        let frames = take_complete(input, 0);
        for frame in frames
            .split(|&byte| byte == 0)
            .filter(|frame| !frame.is_empty())
        {
            let frame = cobs::decode_vec(frame).map_err(|_| Malformed)?;
            let mut commands = frame.as_slice();
            let [endpoint] = take(&mut commands)?;
            let mut reply = vec![endpoint];
            while !commands.is_empty() {
                match endpoint {
                    ROOT_ENDPOINT => self.root_command(chip, &mut commands, &mut reply)?,
                    SWD_ENDPOINT => self.swd_command(chip, &mut commands, &mut reply)?,
                    _ => return Err(Malformed),
                }
            }
            if reply.len() > 1 {
                output.extend(cobs::encode_vec(&reply));
                output.push(0);
            }
        }
        Ok(())
    }
}

impl Glasgow {
    fn root_command(
        &mut self,
        chip: &mut Chip,
        commands: &mut &[u8],
        reply: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        match take(commands)? {
            [IDENTIFY] => reply.extend(b"probe-rs,v01"),
            [GET_REFERENCE_CLOCK] => reply.extend(24_000_000_u32.to_le_bytes()),
            [GET_DIVISOR] => reply.extend(self.divisor),
            [SET_DIVISOR] => self.divisor = take(commands)?,
            [ASSERT_RESET] => chip.set_reset_pin(true),
            [RELEASE_RESET] => chip.set_reset_pin(false),
            _ => return Err(Malformed),
        }
        Ok(())
    }

    fn swd_command(
        &mut self,
        chip: &mut Chip,
        commands: &mut &[u8],
        reply: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        let [command] = take(commands)?;
        let register = Register::from_request(command);
        if command & SEQUENCE_FLAG != 0 {
            take::<4>(commands)?;
        } else if command & READ_FLAG != 0 {
            match self.dap.read(chip, register) {
                Ok(value) => {
                    reply.push(REPLY_DATA);
                    reply.extend_from_slice(&value.to_le_bytes());
                }
                Err(Fault) => reply.push(REPLY_FAULT),
            }
        } else {
            let value = u32::from_le_bytes(take(commands)?);
            reply.push(match self.dap.write(chip, register, value) {
                Ok(()) => REPLY_WRITTEN,
                Err(Fault) => REPLY_FAULT,
            });
        }
        Ok(())
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Malformed> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(Malformed)?;
    *bytes = rest;
    Ok(*taken)
}
