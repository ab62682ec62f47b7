//! An accumulator machine whose registers are rows: a block for each of several lanes.

/// Each works on the accumulator, some with the register of this number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Instruction {
    Load(usize),
    Store(usize),
    Xor(usize),
    /// These three take the lanes' present blocks in place of a register.
    LoadInput,
    XorInput,
    StoreOutput,
    Arithmetic(Arithmetic),
    Encrypt,
    Decrypt,
}

/// On a block as a big-endian number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    /// Wrapping.
    Add(u128),
    /// In the field of CMAC.
    Double,
}

impl Arithmetic {
    #[inline(always)]
    pub fn apply<const B: usize>(self, block: &[u8; B]) -> [u8; B] {
        to_block(self.of::<B>(to_number(block)))
    }

    /// Only the low `B` bytes of the number, and of the result, count.
    #[inline(always)]
    pub fn of<const B: usize>(self, number: u128) -> u128 {
        match self {
            Self::Add(amount) => number.wrapping_add(amount),
            Self::Double => {
                let carry = (number >> (8 * B - 1) & 1).wrapping_neg();
                (number << 1) ^ (carry & if B == 16 { 0x87 } else { 0x1b })
            }
        }
    }
}

#[inline(always)]
pub fn to_number<const B: usize>(block: &[u8; B]) -> u128 {
    let mut bytes = [0; 16];
    bytes[16 - B..].copy_from_slice(block);
    u128::from_be_bytes(bytes)
}

/// Of the number's low bytes.
#[inline(always)]
pub fn to_block<const B: usize>(number: u128) -> [u8; B] {
    *number.to_be_bytes().last_chunk().expect("a block has at most 16 bytes")
}

/// One step of a mode. The first registers hold the state.
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub registers: usize,
    pub state_blocks: usize,
    /// The part of the state that the accumulator holds between steps, so that a chain need not
    /// wait for memory.
    pub carried: usize,
}

/// A cipher over rows, and the lanes that it reads and writes.
pub trait Machine {
    type Row;

    fn new_row(&self) -> Self::Row;
    fn copy(&self, to: &mut Self::Row, from: &Self::Row);
    fn xor(&self, row: &mut Self::Row, other: &Self::Row);
    fn arithmetic(&self, row: &mut Self::Row, operation: Arithmetic);
    fn encrypt(&mut self, row: &mut Self::Row);
    fn decrypt(&mut self, row: &mut Self::Row);
    /// Take, XOR on, or put the block at this place in each lane.
    fn read<const XOR: bool>(&self, at: usize, row: &mut Self::Row);
    fn write(&mut self, at: usize, row: &Self::Row);

    fn prefetch(&self, _at: usize) {}

    /// Take `count` steps.
    #[inline(always)]
    fn run(&mut self, code: &Code, registers: &mut [Self::Row], count: usize) {
        let mut accumulator = self.new_row();
        self.copy(&mut accumulator, &registers[code.carried]);
        for at in 0..count {
            self.prefetch(at);
            for instruction in &code.instructions {
                match *instruction {
                    Instruction::Load(from) => self.copy(&mut accumulator, &registers[from]),
                    Instruction::Store(to) => self.copy(&mut registers[to], &accumulator),
                    Instruction::Xor(with) => self.xor(&mut accumulator, &registers[with]),
                    Instruction::LoadInput => self.read::<false>(at, &mut accumulator),
                    Instruction::XorInput => self.read::<true>(at, &mut accumulator),
                    Instruction::StoreOutput => self.write(at, &accumulator),
                    Instruction::Arithmetic(it) => self.arithmetic(&mut accumulator, it),
                    Instruction::Encrypt => self.encrypt(&mut accumulator),
                    Instruction::Decrypt => self.decrypt(&mut accumulator),
                }
            }
        }
    }
}
