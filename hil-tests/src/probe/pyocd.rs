//! For pyOCD: its remote probe protocol, one JSON object per line.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::dap::{DP_ABORT, DP_RDBUFF, DP_SELECT, Dap, Fault, Register, STKERRCLR};
use super::{Malformed, Protocol, take_complete};
use crate::chip::{Chip, CoreState};

const STATUS_OK: u8 = 0;
const STATUS_TRANSFER_FAULT: u8 = 12;

#[derive(Deserialize)]
struct Request {
    id: u64,
    request: String,
    #[serde(default)]
    arguments: Value,
}

impl Request {
    fn arguments<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        T::deserialize(&self.arguments).map_err(|_| Failure::BadArguments)
    }
}

enum Failure {
    BadArguments,
    Transfer,
}

impl From<Fault> for Failure {
    fn from(Fault: Fault) -> Self {
        Self::Transfer
    }
}

#[derive(Default)]
pub struct PyocdRemote {
    dap: Dap,
}

impl Protocol for PyocdRemote {
    fn serve(
        &mut self,
        chip: &mut Chip,
        input: &mut Vec<u8>,
        output: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        for line in take_complete(input, b'\n').split_inclusive(|&byte| byte == b'\n') {
            let request: Request = serde_json::from_slice(line).map_err(|_| Malformed)?;
            let reply = match self.answer(chip, &request) {
                Ok(result) => json!({ "id": request.id, "status": STATUS_OK, "result": result }),
                Err(Failure::BadArguments) => return Err(Malformed),
                Err(Failure::Transfer) => {
                    let _ = self.dap.write(chip, Register::Dp(DP_ABORT), STKERRCLR);
                    json!({ "id": request.id, "status": STATUS_TRANSFER_FAULT, "error": "bus fault" })
                }
            };
            output.extend_from_slice(format!("{reply}\n").as_bytes());
        }
        Ok(())
    }
}

impl PyocdRemote {
    fn answer(&mut self, chip: &mut Chip, request: &Request) -> Result<Value, Failure> {
        match request.request.as_str() {
            "readprop" => {
                let (name,): (String,) = request.arguments()?;
                return Ok(property(&name));
            }
            "read_dp" => {
                let (address,): (u8,) = request.arguments()?;
                return Ok(self.dap.read(chip, Register::Dp(address & 0xC))?.into());
            }
            "read_ap" => {
                let (address,) = request.arguments()?;
                return Ok(self.read_ap(chip, address)?.into());
            }
            "read_ap_multiple" => {
                let (address, count): (u32, u16) = request.arguments()?;
                let values = (0..count).map(|_| self.read_ap(chip, address));
                return Ok(values.collect::<Result<Value, Fault>>()?);
            }
            "is_reset_asserted" => return Ok((chip.core_state() == CoreState::HeldInReset).into()),
            "write_dp" => {
                let (address, value): (u8, u32) = request.arguments()?;
                self.dap.write(chip, Register::Dp(address & 0xC), value)?;
            }
            "write_ap" => {
                let (address, value) = request.arguments()?;
                self.write_ap(chip, address, value)?;
            }
            "write_ap_multiple" => {
                let (address, values): (u32, Vec<u32>) = request.arguments()?;
                for value in values {
                    self.write_ap(chip, address, value)?;
                }
            }
            "assert_reset" => {
                let (asserted,) = request.arguments()?;
                chip.set_reset_pin(asserted);
            }
            "reset" => {
                chip.set_reset_pin(true);
                chip.set_reset_pin(false);
            }
            // Opening, locking, clock speed and line sequences change nothing here.
            _ => {}
        }
        Ok(Value::Null)
    }

    /// pyOCD expects each access to be complete, where the wire would post it.
    fn read_ap(&mut self, chip: &mut Chip, address: u32) -> Result<u32, Fault> {
        let register = self.select(chip, address)?;
        self.dap.read(chip, register)?;
        self.dap.read(chip, Register::Dp(DP_RDBUFF))
    }

    fn write_ap(&mut self, chip: &mut Chip, address: u32, value: u32) -> Result<(), Fault> {
        let register = self.select(chip, address)?;
        self.dap.write(chip, register, value)?;
        self.dap.acknowledge(register)
    }

    fn select(&mut self, chip: &mut Chip, address: u32) -> Result<Register, Fault> {
        self.dap
            .write(chip, Register::Dp(DP_SELECT), address & 0xFF00_00F0)?;
        Ok(Register::Ap(address as u8 & 0xC))
    }
}

fn property(name: &str) -> Value {
    match name {
        "vendor_name" => json!("Virtual"),
        "product_name" => json!("nRF51822"),
        "wire_protocol" => json!("SWD"),
        "supported_wire_protocols" => json!(["DEFAULT", "SWD"]),
        "capabilities" => json!(["SWJ_SEQUENCE", "MANAGED_AP_SELECTION"]),
        _ => Value::Null,
    }
}
