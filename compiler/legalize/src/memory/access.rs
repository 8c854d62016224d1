//! Loads and stores of any type, made of the pieces that each kind of memory allows.

use vkcl_ir::{
    Access, Array, AtomicOp, BinaryOp, Builder, CastOp, Op, Operands, Space, Type, UnaryOp, Value,
    order, scope,
};

use super::address::Address;
use super::pieces;
use super::regions::Regions;
use crate::Target;
use crate::bits::{Parts, assemble, regroup};

/// The memory that an access goes to.
pub enum Memory<'a> {
    /// Global memory at an `i64` address.
    Device(Value),
    /// Global memory this many bytes past an `i64` address, which is that of a word.
    InWord(Value, u32),
    /// One array, at an offset.
    Array(Array, Address),
    /// Explicitly laid out local memory, at an offset.
    Views(&'a Regions, Address),
    /// Words that lie `stride` bytes apart from an `i64` address, at an offset.
    Scratch { first: Value, stride: u32, offset: Address },
}

/// An access, ready to be cut into pieces.
pub struct Place<'a> {
    pub memory: Memory<'a>,
    pub access: Access,
    pub target: &'a Target,
}

/// One element of a memory.
#[derive(Clone, Copy)]
enum Cell {
    Device(Value, Access),
    Element(Array, Value),
}

impl Place<'_> {
    pub fn load(&self, b: &mut Builder, ty: Type) -> Value {
        let piece = self.piece(b, ty);
        let mut parts = Parts::new();
        for offset in (0..ty.bytes()).step_by(piece.bytes() as usize) {
            let value = if self.is_part_of_word(b, piece) {
                let (cell, shift) = self.word_around(b, offset);
                let word = self.read(b, cell, Type::I32);
                let shifted = b.binary(BinaryOp::LShr, word, shift);
                b.cast(CastOp::Trunc, piece, shifted)
            } else {
                let cell = self.cell(b, piece, offset);
                self.read(b, cell, piece)
            };
            parts.extend(b.lanes(value));
        }
        assemble(b, &parts, ty)
    }

    pub fn store(&self, b: &mut Builder, value: Value) {
        let piece = self.piece(b, b.ty(value));
        let lanes = b.lanes(value);
        let parts = regroup(b, &lanes, piece.lane());
        let offsets = (0..).step_by(piece.bytes() as usize);
        for (lanes, offset) in parts.chunks(piece.lanes.into()).zip(offsets) {
            let value = b.construct(lanes);
            if self.is_part_of_word(b, piece) {
                self.store_part_of_word(b, offset, value);
            } else {
                let cell = self.cell(b, piece, offset);
                self.write(b, cell, value);
            }
        }
    }

    /// `operands` are those that follow the pointer.
    pub fn atomic(&self, b: &mut Builder, op: AtomicOp, result: Type, operands: &[Value]) -> Value {
        let ty = operands.get(2).map_or(result, |&operand| b.ty(operand));
        let cell = self.cell(b, ty, 0);
        atomic(b, cell, op, result, operands)
    }

    fn piece(&self, b: &Builder, ty: Type) -> Type {
        let align = u32::from(self.access.align).min(16);
        match self.memory {
            Memory::Device(_) | Memory::InWord(..) => pieces::widest(ty, align, false, self.target),
            Memory::Views(..) => pieces::widest(ty, align, true, self.target),
            Memory::Array(array, _) if b.func.arrays[array].element != Type::I32 => {
                b.func.arrays[array].element
            }
            _ => pieces::unit(ty, align),
        }
    }

    fn is_part_of_word(&self, b: &Builder, piece: Type) -> bool {
        match self.memory {
            Memory::Device(_) | Memory::InWord(..) | Memory::Views(..) => {
                !self.target.supports(piece)
            }
            Memory::Array(array, _) => b.func.arrays[array].element != piece,
            Memory::Scratch { .. } => piece != Type::I32,
        }
    }

    /// The element of type `piece` at `offset` bytes into the access.
    fn cell(&self, b: &mut Builder, piece: Type, offset: u32) -> Cell {
        match &self.memory {
            Memory::Device(address) => {
                let address = b.binary_const(BinaryOp::Add, *address, offset.into());
                Cell::Device(address, self.access.at_offset(offset.into()))
            }
            Memory::InWord(word, byte) => {
                let address = b.binary_const(BinaryOp::Add, *word, (byte + offset).into());
                Cell::Device(address, self.access.at_offset(offset.into()))
            }
            Memory::Array(_, start)
            | Memory::Views(_, start)
            | Memory::Scratch { offset: start, .. } => {
                let index = start.index(b, piece.bytes());
                let index = b.binary_const(BinaryOp::Add, index, (offset / piece.bytes()).into());
                self.element(b, piece, index)
            }
        }
    }

    fn element(&self, b: &mut Builder, piece: Type, index: Value) -> Cell {
        match self.memory {
            // NVIDIA's compiler drops the variable part of such an index, and keeps the rest.
            Memory::Array(array, _) if b.func.arrays[array].len == 1 => {
                Cell::Element(array, b.i32(0))
            }
            Memory::Array(array, _) => Cell::Element(array, index),
            Memory::Views(regions, _) => Cell::Element(regions.view(piece), index),
            Memory::Scratch { first, stride, .. } => {
                let index = b.cast(CastOp::ZExt, Type::I64, index);
                let offset = b.binary_const(BinaryOp::Mul, index, stride.into());
                Cell::Device(b.binary(BinaryOp::Add, first, offset), Access::new(Space::Global, 4))
            }
            Memory::Device(address) | Memory::InWord(address, _) => {
                Cell::Device(address, self.access)
            }
        }
    }

    /// The word that holds the byte at `offset` into the access, and that byte's first bit in it.
    fn word_around(&self, b: &mut Builder, offset: u32) -> (Cell, Value) {
        let (cell, byte) = match &self.memory {
            Memory::Device(address) => {
                let address = b.binary_const(BinaryOp::Add, *address, offset.into());
                let word = b.binary_const(BinaryOp::And, address, !3);
                let cell = Cell::Device(word, Access { align: 4, ..self.access });
                (cell, b.cast(CastOp::Trunc, Type::I32, address))
            }
            Memory::InWord(first, byte) => {
                let word = b.binary_const(BinaryOp::Add, *first, ((byte + offset) & !3).into());
                (Cell::Device(word, Access { align: 4, ..self.access }), b.i32(byte + offset))
            }
            Memory::Array(_, start)
            | Memory::Views(_, start)
            | Memory::Scratch { offset: start, .. } => {
                let byte = start.index(b, 1);
                let byte = b.binary_const(BinaryOp::Add, byte, offset.into());
                let index = b.binary_const(BinaryOp::LShr, byte, 2);
                (self.element(b, Type::I32, index), byte)
            }
        };
        let byte = b.binary_const(BinaryOp::And, byte, 3);
        (cell, b.binary_const(BinaryOp::Shl, byte, 3))
    }

    /// In shared memory, the word's other bytes may be another work-item's. Clearing and then
    /// setting bits leaves them alone. One exclusive or would be quicker, but fails when several
    /// work-items store the same value to one byte, as programs that raise a flag do.
    fn store_part_of_word(&self, b: &mut Builder, offset: u32, value: Value) {
        let (cell, shift) = self.word_around(b, offset);
        let mask = b.constant(Type::I32, b.ty(value).mask());
        let value = b.cast(CastOp::ZExt, Type::I32, value);
        let [mask, bits] = [mask, value].map(|word| b.binary(BinaryOp::Shl, word, shift));
        let others = b.unary(UnaryOp::Not, mask);
        if self.access.space == Space::Private {
            let old = self.read(b, cell, Type::I32);
            let kept = b.binary(BinaryOp::And, old, others);
            let new = b.binary(BinaryOp::Or, kept, bits);
            return self.write(b, cell, new);
        }
        let kept = b.binary(BinaryOp::Or, others, bits);
        let (relaxed, device) = (b.i32(order::RELAXED), b.i32(scope::DEVICE));
        atomic(b, cell, AtomicOp::And, Type::I32, &[relaxed, device, kept]);
        atomic(b, cell, AtomicOp::Or, Type::I32, &[relaxed, device, bits]);
    }

    fn is_volatile(&self) -> bool {
        self.access.volatile && self.access.space != Space::Private
    }

    fn read(&self, b: &mut Builder, cell: Cell, ty: Type) -> Value {
        match cell {
            Cell::Device(address, access) => b.load(ty, access, address),
            Cell::Element(array, index) => {
                b.emit(Op::ArrayLoad { array, volatile: self.is_volatile() }, ty, &[index])
            }
        }
    }

    fn write(&self, b: &mut Builder, cell: Cell, value: Value) {
        match cell {
            Cell::Device(address, access) => b.store(access, address, value),
            Cell::Element(array, index) => {
                let op = Op::ArrayStore { array, volatile: self.is_volatile() };
                b.emit(op, Type::VOID, &[index, value])
            }
        };
    }
}

fn atomic(b: &mut Builder, cell: Cell, op: AtomicOp, result: Type, operands: &[Value]) -> Value {
    let (op, first) = match cell {
        Cell::Device(address, _) => (Op::Atomic(op, Space::Global), address),
        Cell::Element(array, index) => (Op::ArrayAtomic(op, array), index),
    };
    let args: Operands = std::iter::once(first).chain(operands.iter().copied()).collect();
    b.emit(op, result, &args)
}
